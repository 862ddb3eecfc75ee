// The reductions, each written once for every element type, lane type and family.
//
// A reducer turns a vector of inputs into a State (`lift`), joins two States (`merge`), and turns a
// State into results (`finish`). Families only decide which inputs meet, and in what order.

#if defined(POOLTUNE_CPU_SIMD_REDUCERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_REDUCERS_INL_H
#undef POOLTUNE_CPU_SIMD_REDUCERS_INL_H
#else
#define POOLTUNE_CPU_SIMD_REDUCERS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>

#include "kernels/cpu/arithmetic.h"
#include "kernels/cpu/simd/codec-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

constexpr i64 kVectorBytes = lanes_of(hn::ScalableTag<uint8_t>());

// Whether a reducer is worth code specialised for window sizes and unrolling. The others get each
// family's general loop, which keeps the build short.
constexpr bool is_hot(DType dtype, i64 lane_bytes) {
  return lane_bytes < 8 && (kVectorBytes > 16 || !HWY_ARCH_X86 || dtype == DType::f32);
}

template <class Op>
constexpr bool kIsHot = is_hot(Op::kType, sizeof(typename Op::Lane));

// Whether its lanes are no more precise than its results, so that a long chain of additions shows.
template <class Op>
constexpr bool kDrifts = !Op::kSelects && sizeof(typename Op::Element) >= 4 &&
                         sizeof(typename Op::Element) == sizeof(typename Op::Lane);

// Types and defaults that all reducers share. A State is `kPartCount` vectors, which families may
// shuffle or spill without knowing what they hold.
template <DType kElementType, class LaneT, int kPartCount, int kPerLane = 1>
struct Reducer {
  static constexpr DType kType = kElementType;
  static constexpr int kParts = kPartCount;
  using Element = Stored<kType>;
  using Lane = LaneT;
  using Tag = hn::ScalableTag<Lane>;
  using Vector = hn::Vec<Tag>;
  using IndexTag = hn::RebindToSigned<Tag>;
  using Index = hn::TFromD<IndexTag>;
  using Indices = hn::Vec<IndexTag>;
  // The elements that one State stands for.
  static constexpr i64 kLanes = kPerLane * lanes_of(Tag());
  using MemoryTag = hn::FixedTag<Element, kLanes>;
  using Factor = Vector;

  struct State {
    Vector part[kParts];
  };

  static constexpr bool kIndexed = false;
  // Results are inputs, so an input may be merged twice.
  static constexpr bool kSelects = false;
  // `finish` uses its factor.
  static constexpr bool kAverages = false;

  static HWY_INLINE Vector load(const Element* from) {
    return from_memory(hn::LoadU(MemoryTag(), from));
  }
  static HWY_INLINE Vector load_within(const Element* from, i64 room) {
    return from_memory(HWY_NAMESPACE::load_within(MemoryTag(), from, room));
  }
  // Lanes that the elements fill get their bits, which `lift` and `finish` must make sense of.
  static HWY_INLINE Vector from_memory(hn::Vec<MemoryTag> stored) {
    if constexpr (sizeof(Lane) == kPerLane * sizeof(Element)) {
      return hn::BitCast(Tag(), stored);
    } else {
      return decode<kType>(Tag(), stored);
    }
  }
  template <bool kExact>
  static HWY_INLINE hn::Vec<MemoryTag> to_memory(Vector value) {
    if constexpr (sizeof(Lane) == kPerLane * sizeof(Element)) {
      return hn::BitCast(MemoryTag(), value);
    } else {
      return encode<kType, kExact>(Tag(), value);
    }
  }
  static HWY_INLINE Indices at(i64 index) { return hn::Set(IndexTag(), static_cast<Index>(index)); }
  // What `finish` takes for this divisor. Unless elements come in pairs, the factors of two axes
  // multiply.
  static HWY_INLINE Vector factor(double /*divisor*/) { return hn::Set(Tag(), 1); }
};

// Lanes' own maximum loses NaN on some operands. With `kCareful` it is kept, at twice the cost;
// without, the caller runs under a NanWatch and repeats the work with `Careful` if that fires.
template <DType kType, class Lane, bool kCareful>
struct Maximum : Reducer<kType, Lane, 1> {
  using Base = Reducer<kType, Lane, 1>;
  using typename Base::State, typename Base::Tag, typename Base::Vector, typename Base::Indices;
  using Careful = Maximum<kType, Lane, sizeof(Stored<kType>) != 1>;
  static constexpr bool kSelects = true;

  explicit Maximum(const Arithmetic& /*arithmetic*/) {}

  static HWY_INLINE State start(Indices /*first*/) {
    using Range = std::numeric_limits<Lane>;
    return {hn::Set(Tag(), Range::has_infinity ? -Range::infinity() : Range::lowest())};
  }
  static HWY_INLINE State lift(Vector input, Indices /*where*/) { return {input}; }
  static HWY_INLINE State merge(State a, State b) {
    const Vector left = a.part[0];
    const Vector right = b.part[0];
    if constexpr (kCareful) {
      return {hn::IfThenElse(hn::AndNot(hn::Le(right, left), hn::Eq(left, left)), right, left)};
    } else {
      return {hn::Max(left, right)};
    }
  }
  static HWY_INLINE Vector finish(State state, Vector /*factor*/) { return state.part[0]; }
};

// The maximum and the index of its first occurrence. `merge` takes the earlier inputs first.
template <DType kType, class Lane, bool kCareful>
struct ArgMaximum : Reducer<kType, Lane, 2> {
  using Base = Reducer<kType, Lane, 2>;
  using typename Base::State, typename Base::Tag, typename Base::Vector, typename Base::Indices,
      typename Base::IndexTag;
  using Careful = ArgMaximum<kType, Lane, sizeof(Stored<kType>) != 1>;
  static constexpr bool kIndexed = true;
  static constexpr bool kSelects = true;

  explicit ArgMaximum(const Arithmetic& /*arithmetic*/) {}

  // `first` stands if every input is −inf.
  static HWY_INLINE State start(Indices first) {
    return lift(hn::Set(Tag(), -std::numeric_limits<Lane>::infinity()), first);
  }
  static HWY_INLINE State lift(Vector input, Indices where) {
    return {input, hn::BitCast(Tag(), where)};
  }
  static HWY_INLINE State merge(State a, State b) { return choose(beats(b, a), b, a); }
  template <size_t kCount>
  static HWY_INLINE State merge_in_any_order(const State (&states)[kCount]) {
    State best = states[0];
    if constexpr (kCareful) {
      POOLTUNE_UNROLL
      for (size_t i = 1; i < kCount; ++i) {
        const State next = states[i];
        const auto is_earlier = hn::RebindMask(Tag(), hn::Lt(indices(next), indices(best)));
        best = choose(hn::Or(beats(next, best), hn::AndNot(beats(best, next), is_earlier)), next,
                      best);
      }
      return best;
    } else {
      Vector top = best.part[0];
      POOLTUNE_UNROLL
      for (size_t i = 1; i < kCount; ++i) top = hn::Max(top, states[i].part[0]);
      // The value goes with its index, since +0 and −0 are equal but not the same.
      const auto is_top = [&](State state) POOLTUNE_INLINE {
        return hn::RebindMask(IndexTag(), hn::Eq(state.part[0], top));
      };
      Vector value = best.part[0];
      Indices first = hn::IfThenElse(is_top(best), indices(best),
                                     Base::at(std::numeric_limits<typename Base::Index>::max()));
      POOLTUNE_UNROLL
      for (size_t i = 1; i < kCount; ++i) {
        const auto is_first = hn::And(is_top(states[i]), hn::Lt(indices(states[i]), first));
        first = hn::IfThenElse(is_first, indices(states[i]), first);
        value = hn::IfThenElse(hn::RebindMask(Tag(), is_first), states[i].part[0], value);
      }
      return lift(value, first);
    }
  }
  static HWY_INLINE Vector finish(State state, Vector /*factor*/) { return state.part[0]; }
  static HWY_INLINE Indices indices(State state) { return hn::BitCast(IndexTag(), state.part[1]); }

 private:
  static HWY_INLINE hn::Mask<Tag> beats(State challenger, State holder) {
    const Vector held = holder.part[0];
    if constexpr (!kCareful) return hn::Gt(challenger.part[0], held);
    return hn::AndNot(hn::Le(challenger.part[0], held), hn::Eq(held, held));
  }
  static HWY_INLINE State choose(hn::Mask<Tag> mask, State yes, State no) {
    const Vector index = hn::IfThenElse(mask, yes.part[1], no.part[1]);
    // The maximum instruction is what a NanWatch sees.
    return {
        kCareful ? hn::IfThenElse(mask, yes.part[0], no.part[0]) : hn::Max(yes.part[0], no.part[0]),
        index};
  }
};

template <DType kType, class Lane>
struct Average : Reducer<kType, Lane, 1> {
  using Base = Reducer<kType, Lane, 1>;
  using typename Base::State, typename Base::Tag, typename Base::Vector, typename Base::Indices;
  using Careful = Average;
  static constexpr bool kAverages = true;
  // Floats multiply by a reciprocal. Integers divide, since their ties must be exact.
  static constexpr bool kDivides = sizeof(Stored<kType>) == 1;

  explicit Average(const Arithmetic& arithmetic)
      : ties_away_(arithmetic.rounding == Rounding::half_away) {}

  static HWY_INLINE Vector factor(double divisor) {
    return hn::Set(Tag(), static_cast<Lane>(kDivides ? divisor : 1 / divisor));
  }
  static HWY_INLINE State start(Indices /*first*/) { return {hn::Zero(Tag())}; }
  static HWY_INLINE State lift(Vector input, Indices /*where*/) { return {input}; }
  static HWY_INLINE State merge(State a, State b) { return {hn::Add(a.part[0], b.part[0])}; }
  HWY_INLINE Vector finish(State state, Vector factor) const {
    if constexpr (!kDivides) return hn::Mul(state.part[0], factor);
    const Vector mean = hn::Div(state.part[0], factor);
    if (!ties_away_) return mean;
    const Vector almost_half = hn::Set(Tag(), Lane{0.5} - std::numeric_limits<Lane>::epsilon() / 4);
    return hn::Trunc(hn::Add(mean, hn::CopySignToAbs(almost_half, mean)));
  }

 private:
  bool ties_away_;
};

// lp_pool with p = 1 or 2.
template <DType kType>
struct PlainNorm : Reducer<kType, double, 1> {
  using Base = Reducer<kType, double, 1>;
  using typename Base::State, typename Base::Tag, typename Base::Vector, typename Base::Indices;
  using Careful = PlainNorm;

  explicit PlainNorm(const Arithmetic& arithmetic) : squares_(arithmetic.p == 2) {}

  static HWY_INLINE State start(Indices /*first*/) { return {hn::Zero(Tag())}; }
  HWY_INLINE State lift(Vector input, Indices /*where*/) const {
    return {squares_ ? hn::Mul(input, input) : hn::Abs(input)};
  }
  static HWY_INLINE State merge(State a, State b) { return {hn::Add(a.part[0], b.part[0])}; }
  HWY_INLINE Vector finish(State state, Vector /*factor*/) const {
    return squares_ ? hn::Sqrt(state.part[0]) : state.part[0];
  }

 private:
  bool squares_;
};

// base^exponent for a finite base of at least 0 and a positive exponent.
HWY_NOINLINE inline hn::Vec<hn::ScalableTag<double>> power(hn::Vec<hn::ScalableTag<double>> base,
                                                           double exponent) {
  const hn::ScalableTag<double> tag;
  const auto is_positive = hn::Gt(base, hn::Zero(tag));
  const auto logarithm = hn::Mul(hn::Log(tag, hn::IfThenElse(is_positive, base, hn::Set(tag, 1))),
                                 hn::Set(tag, exponent));
  // Highway's Exp is valid up to 706; squaring reaches the rest of the range, and overflows
  // rightly.
  const auto root = hn::Exp(tag, hn::Min(hn::Mul(logarithm, hn::Set(tag, 0.5)), hn::Set(tag, 700)));
  return hn::IfThenElseZero(is_positive, hn::Mul(root, root));
}

// lp_pool with any p. The State is the largest magnitude m and Σ (|x| / m)^p, which cannot
// overflow or vanish however large p is.
template <DType kType>
struct GeneralNorm : Reducer<kType, double, 2> {
  using Base = Reducer<kType, double, 2>;
  using typename Base::State, typename Base::Tag, typename Base::Vector, typename Base::Indices;
  using Careful = GeneralNorm;

  explicit GeneralNorm(const Arithmetic& arithmetic) : p_(arithmetic.p) {}

  static HWY_INLINE State start(Indices /*first*/) { return {hn::Zero(Tag()), hn::Zero(Tag())}; }
  static HWY_INLINE State lift(Vector input, Indices /*where*/) {
    return {hn::Abs(input), hn::Set(Tag(), 1)};
  }
  HWY_NOINLINE State merge(State a, State b) const {
    const auto b_leads = hn::AndNot(hn::Le(b.part[0], a.part[0]), hn::Eq(a.part[0], a.part[0]));
    const auto leader = [&](int part) HWY_ATTR {
      return hn::IfThenElse(b_leads, b.part[part], a.part[part]);
    };
    const auto other = [&](int part)
                           HWY_ATTR { return hn::IfThenElse(b_leads, a.part[part], b.part[part]); };
    return {leader(0), hn::MulAdd(other(1), power(hn::Div(other(0), leader(0)), p_), leader(1))};
  }
  HWY_INLINE Vector finish(State state, Vector /*factor*/) const {
    return hn::Mul(state.part[0], power(state.part[1], 1 / p_));
  }

 private:
  double p_;
};

// `kCount` running totals that take their terms `batch` at a time, which keeps long sums accurate.
template <class Op, int kCount>
class BatchedTotals {
 public:
  using State = typename Op::State;

  // Terms are merged into `open`, which starts empty.
  HWY_INLINE BatchedTotals(const Op& op, State (&open)[kCount], i64 batch)
      : op_(op), open_(open), batch_(batch), left_(batch) {
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) closed_[i] = open[i];
  }

  HWY_INLINE void count_term() {
    if (--left_ > 0) return;
    left_ = batch_;
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      closed_[i] = op_.merge(closed_[i], open_[i]);
      open_[i] = Op::start(Op::at(0));
    }
  }

  // Leaves the whole totals in `open`.
  HWY_INLINE void finish() {
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) open_[i] = op_.merge(closed_[i], open_[i]);
  }

 private:
  State closed_[kCount];
  const Op& op_;
  State (&open_)[kCount];
  i64 batch_;
  i64 left_;
};

// The State of no inputs; it loses every tie.
template <class Op>
HWY_INLINE typename Op::State neutral() {
  return Op::start(Op::at(std::numeric_limits<typename Op::Index>::max()));
}

// For States whose inputs interleave.
template <class Op, size_t kCount>
HWY_INLINE typename Op::State merge_in_any_order(const Op& op,
                                                 const typename Op::State (&states)[kCount]) {
  if constexpr (Op::kIndexed) {
    return op.merge_in_any_order(states);
  } else {
    typename Op::State total = states[0];
    POOLTUNE_UNROLL
    for (size_t i = 1; i < kCount; ++i) total = op.merge(total, states[i]);
    return total;
  }
}

template <class Op>
HWY_INLINE typename Op::State merge_in_any_order(const Op& op, typename Op::State a,
                                                 typename Op::State b) {
  const typename Op::State both[] = {a, b};
  return merge_in_any_order(op, both);
}

// Makes the lanes outside `mask` neutral.
template <class Op>
HWY_INLINE typename Op::State keep(hn::Mask<typename Op::Tag> mask, typename Op::State state) {
  const typename Op::State nothing = neutral<Op>();
  POOLTUNE_UNROLL
  for (int i = 0; i < Op::kParts; ++i)
    state.part[i] = hn::IfThenElse(mask, state.part[i], nothing.part[i]);
  return state;
}

// Merges `b` into the lanes of `a` that `mask` selects.
template <class Op>
HWY_INLINE typename Op::State merge_where(const Op& op, hn::Mask<typename Op::Tag> mask,
                                          typename Op::State a, typename Op::State b) {
  static_assert(Op::kParts == 1);
  return {hn::IfThenElse(mask, op.merge(a, b).part[0], a.part[0])};
}

template <class Op>
HWY_INLINE typename Op::State add_to_indices(typename Op::State state,
                                             typename Op::Indices offsets) {
  if constexpr (Op::kIndexed) return Op::lift(state.part[0], hn::Add(Op::indices(state), offsets));
  return state;
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
