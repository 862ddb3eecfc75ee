// Reducers that take a whole vector of 8- or 16-bit elements at a time, without widening each.

#if defined(POOLTUNE_CPU_SIMD_PACKED_REDUCERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_PACKED_REDUCERS_INL_H
#undef POOLTUNE_CPU_SIMD_PACKED_REDUCERS_INL_H
#else
#define POOLTUNE_CPU_SIMD_PACKED_REDUCERS_INL_H
#endif

#include "kernels/cpu/simd/reducers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// f16 or bf16, as integers that are ordered like them. It needs no NanWatch.
struct HalfMaximum : Maximum<DType::f16, int16_t, false> {
  using Careful = HalfMaximum;

  explicit HalfMaximum(const Arithmetic& arithmetic)
      : Maximum(arithmetic),
        infinity_(hn::Set(Tag(), arithmetic.dtype == DType::f16 ? 0x7c00 : 0x7f80)) {}

  HWY_INLINE State lift(Vector input, Indices /*where*/) const { return {mirrored(input)}; }
  HWY_INLINE Vector finish(State state, Vector /*factor*/) const { return mirrored(state.part[0]); }

 private:
  // Reverses the negative numbers so that −inf is the least integer. Negative NaNs wrap round to
  // the positive ones, which beat everything.
  HWY_INLINE Vector mirrored(Vector bits) const {
    return hn::IfThenElse(hn::Lt(bits, hn::Zero(Tag())), hn::Sub(infinity_, bits), bits);
  }

  Vector infinity_;
};

// What sums of pairs share. The parts are the sums of the even and of the odd elements.
template <DType kType, class Lane>
struct PairedSum : Reducer<kType, Lane, 2, 2> {
  using Base = Reducer<kType, Lane, 2, 2>;
  using typename Base::State, typename Base::Tag, typename Base::Indices;
  static constexpr bool kAverages = true;

  static HWY_INLINE State start(Indices /*first*/) { return {hn::Zero(Tag()), hn::Zero(Tag())}; }
  static HWY_INLINE State merge(State a, State b) {
    return {hn::Add(a.part[0], b.part[0]), hn::Add(a.part[1], b.part[1])};
  }
};

// A bf16 is the upper half of an f32.
struct Bf16Average : PairedSum<DType::bf16, float> {
  using Careful = Bf16Average;

  explicit Bf16Average(const Arithmetic& /*arithmetic*/) {}

  static HWY_INLINE Vector factor(double divisor) { return Average<kType, Lane>::factor(divisor); }
  static HWY_INLINE State lift(Vector input, Indices /*where*/) {
    const auto bits = hn::BitCast(Words(), input);
    return {hn::BitCast(Tag(), hn::ShiftLeft<16>(bits)),
            hn::BitCast(Tag(), hn::And(bits, hn::Set(Words(), 0xffff0000)))};
  }
  static HWY_INLINE Vector finish(State state, Vector factor) {
    const MemoryTag halves;
    const auto even = hn::BitCast(Words(), hn::Mul(state.part[0], factor));
    const auto odd = hn::BitCast(Words(), hn::Mul(state.part[1], factor));
    const auto kept =
        hn::OddEven(hn::BitCast(halves, odd), hn::BitCast(halves, hn::ShiftRight<16>(even)));
    const auto dropped =
        hn::OddEven(hn::BitCast(halves, hn::ShiftLeft<16>(odd)), hn::BitCast(halves, even));
    // To nearest even. A NaN from bf16 inputs has no bits to drop.
    const auto one = hn::Set(halves, 1);
    const auto rounds_up = hn::Gt(hn::OrAnd(dropped, kept, one), hn::Set(halves, 0x8000));
    return hn::BitCast(Tag(), hn::IfThenElse(rounds_up, hn::Add(kept, one), kept));
  }

 private:
  using Words = hn::RebindToUnsigned<Tag>;
};

// For sums and divisors below 2^15. For u8 the first part sums whole lanes, and wraps; the odd
// elements are taken out of it at the end, which saves masking each input.
template <DType kType>
struct ByteAverage : PairedSum<kType, int16_t> {
  using Base = PairedSum<kType, int16_t>;
  using typename Base::State, typename Base::Tag, typename Base::Vector, typename Base::Indices;
  using Careful = ByteAverage;

  struct Factor {
    Vector divisor;
    Vector reciprocal;  // in units of 2^−16, rounded down
  };

  explicit ByteAverage(const Arithmetic& arithmetic)
      : ties_away_(hn::Set(Tag(), arithmetic.rounding == Rounding::half_away ? 1 : 0)) {}

  static HWY_INLINE Factor factor(double divisor) {
    return {hn::Set(Tag(), static_cast<int16_t>(divisor)),
            hn::BitCast(Tag(), hn::Set(Unsigned(), static_cast<uint16_t>(65535.5 / divisor)))};
  }
  static HWY_INLINE State lift(Vector input, Indices /*where*/) {
    if constexpr (kIsSigned) {
      return {hn::ShiftRight<8>(hn::ShiftLeft<8>(input)), hn::ShiftRight<8>(input)};
    } else {
      return {input, hn::BitCast(Tag(), hn::ShiftRight<8>(hn::BitCast(Unsigned(), input)))};
    }
  }
  HWY_INLINE Vector finish(State state, Factor factor) const {
    const Vector odd = state.part[1];
    const Vector even = even_sums(state);
    return hn::OrAnd(hn::ShiftLeft<8>(mean(odd, factor)), mean(even, factor), hn::Set(Tag(), 0xff));
  }

  static HWY_INLINE Vector even_sums(State state) {
    return kIsSigned ? state.part[0] : hn::Sub(state.part[0], hn::ShiftLeft<8>(state.part[1]));
  }

 private:
  using Unsigned = hn::RebindToUnsigned<Tag>;
  static constexpr bool kIsSigned = kType == DType::i8;

  HWY_INLINE Vector mean(Vector sum, Factor factor) const {
    const Vector one = hn::Set(Tag(), 1);
    const Vector size = kIsSigned ? hn::Abs(sum) : sum;
    // Less than a half too small, so the rounded quotient is this or the next.
    const Vector low = hn::BitCast(Tag(), hn::MulHigh(hn::BitCast(Unsigned(), size),
                                                      hn::BitCast(Unsigned(), factor.reciprocal)));
    const Vector rest = hn::Sub(size, hn::Mul(low, factor.divisor));
    const Vector tie_breaker = hn::OrAnd(ties_away_, low, one);
    const auto rounds_up = hn::Gt(hn::Add(rest, tie_breaker), hn::Sub(factor.divisor, rest));
    const Vector rounded = hn::IfThenElse(rounds_up, hn::Add(low, one), low);
    // A fixed divisor can be less than the number of taps.
    if constexpr (!kIsSigned) return hn::Min(rounded, hn::Set(Tag(), 255));
    return hn::IfThenElse(hn::Lt(sum, hn::Zero(Tag())),
                          hn::Max(hn::Neg(rounded), hn::Set(Tag(), -128)),
                          hn::Min(rounded, hn::Set(Tag(), 127)));
  }

  Vector ties_away_;
};

// Longer 8-bit sums, made of a ByteAverage's. Part i is that of byte i of each lane.
template <DType kType>
struct LongByteAverage : Reducer<kType, float, 4, 4> {
  using Base = Reducer<kType, float, 4, 4>;
  using typename Base::State, typename Base::Tag, typename Base::Vector, typename Base::Indices,
      typename Base::IndexTag;
  using Careful = LongByteAverage;
  using Batch = ByteAverage<kType>;
  static constexpr bool kAverages = true;

  explicit LongByteAverage(const Arithmetic& arithmetic) : batch(arithmetic), plain_(arithmetic) {}

  static HWY_INLINE Vector factor(double divisor) { return Plain::factor(divisor); }
  static HWY_INLINE State start(Indices /*first*/) { return widened(Batch::start(Batch::at(0))); }
  static HWY_INLINE State widened(typename Batch::State sums) {
    const auto even = hn::BitCast(IndexTag(), Batch::even_sums(sums));
    const auto odd = hn::BitCast(IndexTag(), sums.part[1]);
    const auto upper = [](Indices words) POOLTUNE_INLINE {
      return hn::ConvertTo(Tag(), hn::ShiftRight<16>(words));
    };
    return {upper(hn::ShiftLeft<16>(even)), upper(hn::ShiftLeft<16>(odd)), upper(even), upper(odd)};
  }
  static HWY_INLINE State merge(State a, State b) {
    POOLTUNE_UNROLL
    for (int i = 0; i < 4; ++i) a.part[i] = hn::Add(a.part[i], b.part[i]);
    return a;
  }
  HWY_INLINE Vector finish(State state, Vector factor) const {
    const hn::RebindToUnsigned<Tag> words;
    auto bytes = hn::Zero(words);
    POOLTUNE_UNROLL
    for (int i = 3; i >= 0; --i) {
      bytes = hn::OrAnd(hn::ShiftLeft<8>(bytes),
                        byte_in_low_bits<kType>(Tag(), plain_.finish({state.part[i]}, factor)),
                        hn::Set(words, 0xff));
    }
    return hn::BitCast(Tag(), bytes);
  }

  Batch batch;

 private:
  using Plain = Average<kType, float>;
  Plain plain_;
};

// For sums whose lanes all end up in one total: a whole vector of elements as f32 lanes with the
// same sum.
template <class Op>
constexpr bool kCondenses =
    Op::kAverages &&
    sizeof(typename Op::Lane) == 4 && Op::kType != DType::f32&& Op::kType != DType::f16;

template <DType kType>
HWY_INLINE hn::Vec<hn::ScalableTag<float>> condensed(
    hn::Vec<hn::ScalableTag<Stored<kType>>> elements) {
  const hn::ScalableTag<float> tag;
  if constexpr (kType == DType::bf16) {
    const auto pair = Bf16Average::lift(hn::BitCast(tag, elements), Bf16Average::at(0));
    return hn::Add(pair.part[0], pair.part[1]);
  } else {
    const hn::ScalableTag<uint8_t> bytes;
    constexpr uint8_t kBias = kType == DType::i8 ? 128 : 0;
    const auto sums = hn::SumsOf8(hn::Xor(hn::BitCast(bytes, elements), hn::Set(bytes, kBias)));
    const hn::ScalableTag<int32_t> words;
    return hn::ConvertTo(
        tag, hn::Sub(hn::BitCast(words, sums),
                     hn::BitCast(words, hn::Set(hn::ScalableTag<uint64_t>(), 8 * kBias))));
  }
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
