// From a run-time Arithmetic to the reducer type that implements it.

#if defined(POOLTUNE_CPU_SIMD_SELECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_SELECT_INL_H
#undef POOLTUNE_CPU_SIMD_SELECT_INL_H
#else
#define POOLTUNE_CPU_SIMD_SELECT_INL_H
#endif

#include "kernels/cpu/nan_watch.h"
#include "kernels/cpu/simd/reducers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

inline i64 lanes_of(const Arithmetic& arithmetic) { return kVectorBytes / arithmetic.lane_bytes(); }

inline bool is_hot(const Arithmetic& arithmetic) {
  return is_hot(arithmetic.dtype, arithmetic.lane_bytes());
}

// Calls `Choose::template with<Op>(arguments…)` for the reducer that implements `arithmetic`.
// `Choose::kTakesBytes` and `kTakesRare` say whether 8-bit lanes and rare arithmetic can occur.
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
    if constexpr (kIsInteger && Choose::kTakesBytes) {
      if (arithmetic.lane == LaneType::byte) {
        return Choose::template with<Maximum<kType, Stored<kType>, false>>(arguments...);
      }
    }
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
      return wide ? Choose::template with<Average<kType, Wide>>(arguments...)
                  : Choose::template with<Average<kType, Narrow>>(arguments...);
    }
    constexpr bool kCareful = !kIsInteger && (kType == DType::f64 || !NanWatch::kExists);
    if (arithmetic.reduction == Reduction::argmax) {
      return wide ? Choose::template with<
                        ArgMaximum<kType, Wide, Choose::kTakesRare ? !kIsInteger : kCareful>>(
                        arguments...)
                  : Choose::template with<ArgMaximum<kType, Narrow, kCareful>>(arguments...);
    }
    return Choose::template with<Maximum<kType, Narrow, kCareful>>(arguments...);
  }
};

// A function in two versions, for a WatchedWork.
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
