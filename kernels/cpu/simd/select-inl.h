// From a run-time Arithmetic to the reducer type that implements it.

#if defined(POOLTUNE_CPU_SIMD_SELECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_SELECT_INL_H
#undef POOLTUNE_CPU_SIMD_SELECT_INL_H
#else
#define POOLTUNE_CPU_SIMD_SELECT_INL_H
#endif

#include "kernels/cpu/nan_watch.h"
#include "kernels/cpu/simd/packed_reducers-inl.h"
#include "kernels/cpu/simd/sink-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

inline i64 lanes_of(const Arithmetic& arithmetic) {
  return kVectorBytes / arithmetic.lane_bytes() * arithmetic.per_lane;
}

// For families that shuffle lanes.
constexpr Packing kShuffledPacking = kPicksWords ? Packing::words : Packing::none;

inline bool is_hot(const Arithmetic& arithmetic) {
  return is_hot(arithmetic.dtype, arithmetic.lane_bytes());
}

// Calls `Choose::template with<Op>(arguments…)` for the reducer that implements `arithmetic`.
// Only what can occur is built: `Choose::kPacking` is what the family asks for, `kMayNotPack`, if
// there is one, says that it may also ask for none, and `kTakesRare` that it takes rare arithmetic.
template <class Choose>
struct ReducerSwitch {
  template <class... Arguments>
  static auto call(const Arithmetic& arithmetic, const Arguments&... arguments) {
    switch (arithmetic.dtype) {
      case DType::f64:
        return for_type<DType::f64>(arithmetic, arguments...);
      case DType::f16:
        return for_type<DType::f16>(arithmetic, arguments...);
      case DType::bf16:
        return for_type<DType::bf16>(arithmetic, arguments...);
      case DType::i8:
        return for_type<DType::i8>(arithmetic, arguments...);
      case DType::u8:
        return for_type<DType::u8>(arithmetic, arguments...);
      default:
        return for_type<DType::f32>(arithmetic, arguments...);
    }
  }

 private:
  template <DType kType, class... Arguments>
  static auto for_type(const Arithmetic& arithmetic, const Arguments&... arguments) {
    constexpr bool kIsInteger = sizeof(Stored<kType>) == 1;
    using Narrow = std::conditional_t<kType == DType::f64, double, float>;
    using Wide = std::conditional_t<Choose::kTakesRare, double, Narrow>;
    const bool wide = arithmetic.lane == LaneType::f64;
    if constexpr (!kIsInteger) {
      if (arithmetic.reduction == Reduction::plain_norm) {
        return Choose::template with<PlainNorm<kType>>(arguments...);
      }
    }
    if constexpr (!kIsInteger && Choose::kTakesRare) {
      if (arithmetic.reduction == Reduction::general_norm)
        return Choose::template with<GeneralNorm<kType>>(arguments...);
    }
    if (arithmetic.reduction == Reduction::sum) {
      if constexpr (kIsInteger && Choose::kPacking >= Packing::pairs) {
        if (arithmetic.per_lane == 2)
          return Choose::template with<ByteAverage<kType>>(arguments...);
      }
      if constexpr (kIsInteger && Choose::kPacking == Packing::batched) {
        if (arithmetic.per_lane == 4)
          return Choose::template with<LongByteAverage<kType>>(arguments...);
      }
      if constexpr (Choose::kTakesRare) {
        if (wide) return Choose::template with<Average<kType, double>>(arguments...);
      }
      using Plain = Average<kType, Narrow>;
      constexpr bool kPairs = kType == DType::bf16 && Choose::kPacking >= Packing::pairs;
      return packed_or_plain<std::conditional_t<kPairs, Bf16Average, Plain>, Plain>(arithmetic,
                                                                                    arguments...);
    }
    constexpr bool kCareful = !kIsInteger && (kType == DType::f64 || !NanWatch::kExists);
    if (arithmetic.reduction == Reduction::argmax) {
      return wide ? Choose::template with<
                        ArgMaximum<kType, Wide, Choose::kTakesRare ? !kIsInteger : kCareful>>(
                        arguments...)
                  : Choose::template with<ArgMaximum<kType, Narrow, kCareful>>(arguments...);
    }
    using Plain = Maximum<kType, Narrow, kCareful>;
    if constexpr (sizeof(Stored<kType>) > 2 || Choose::kPacking == Packing::none) {
      return Choose::template with<Plain>(arguments...);
    } else {
      using Integer =
          std::conditional_t<Choose::kPacking == Packing::words, int16_t, Stored<kType>>;
      return packed_or_plain<
          std::conditional_t<kIsInteger, Maximum<kType, Integer, false>, HalfMaximum>, Plain>(
          arithmetic, arguments...);
    }
  }

  template <class Packed, class Plain, class... Arguments>
  static auto packed_or_plain(const Arithmetic& arithmetic, const Arguments&... arguments) {
    if constexpr (requires { Choose::kMayNotPack; }) {
      if (lanes_of(arithmetic) == Plain::kLanes) return Choose::template with<Plain>(arguments...);
    }
    return Choose::template with<Packed>(arguments...);
  }
};

// A function in two versions, for `run_watched`.
template <class Function>
struct Watched {
  Function* fast = nullptr;
  Function* careful = nullptr;  // null if `fast` keeps NaN itself
};

template <class Op>
constexpr bool kNeedsWatch = !std::is_same_v<Op, typename Op::Careful>;

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
