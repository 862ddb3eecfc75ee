// Which reducer serves a problem in a family. Offers and kernels both ask here, so they agree.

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
  return kVectorBytes / arithmetic.lane_bytes * arithmetic.per_lane;
}

// For families that shuffle lanes.
constexpr Packing kShuffledPacking = kPicksWords ? Packing::words : Packing::none;

inline bool is_hot(const Arithmetic& arithmetic) {
  return is_hot(arithmetic.dtype, arithmetic.lane_bytes);
}

// A family's `Loops` say which reducers they are compiled for:
//   kPacking      how densely they can hold narrow elements
//   kTakesRare    whether they take general norms, and f64 lanes for narrower types. Building those
//                 for every family would double the build time.
//   kTakes<Op>    if there is one: whether they work with that reducer
//   kMayNotPack   if there is one: Demands::may_pack can be false
template <class Loops, class Use>
class ReducerSearch {
 public:
  ReducerSearch(const Demands& demands, const Use& use) : demands_(demands), use_(use) {}

  bool run() const {
    switch (demands_.dtype) {
      case DType::f64:
        return for_type<DType::f64>();
      case DType::f16:
        return for_type<DType::f16>();
      case DType::bf16:
        return for_type<DType::bf16>();
      case DType::i8:
        return for_type<DType::i8>();
      case DType::u8:
        return for_type<DType::u8>();
      default:
        return for_type<DType::f32>();
    }
  }

 private:
  // Every reducer, the densest first: when it is compiled, and which demands it meets.
  template <DType kType>
  bool for_type() const {
    constexpr Packing kPacking = Loops::kPacking;
    constexpr bool kRare = Loops::kTakesRare;
    constexpr bool kByte = sizeof(Stored<kType>) == 1;
    constexpr bool kHalf = sizeof(Stored<kType>) == 2;
    constexpr bool kDouble = kType == DType::f64;
    constexpr bool kMayNotPack = requires { Loops::kMayNotPack; };
    constexpr bool kPacksMaxima = (kByte || kHalf) && kPacking != Packing::none;
    constexpr bool kPairsBf16 = kType == DType::bf16 && kPacking >= Packing::pairs;
    constexpr bool kCareful = !kByte && (kDouble || !NanWatch::kExists);
    using Plain = std::conditional_t<kDouble, double, float>;
    using Integer = std::conditional_t<kPacking == Packing::words, int16_t, Stored<kType>>;
    const bool plain = kDouble || !demands_.needs_f64;
    const bool packs = plain && demands_.may_pack;

    switch (demands_.reduction) {
      case Reduction::max:
        return take < Maximum<kType, Integer, false>,
               kByte && kPacksMaxima > (packs) || take < HalfMaximum,
               kHalf && kPacksMaxima > (packs) || take < Maximum<kType, Plain, kCareful>,
               !kPacksMaxima || kMayNotPack > (plain);
      case Reduction::argmax:
        return take<ArgMaximum<kType, Plain, kCareful>, true>(plain) ||
               take<ArgMaximum<kType, double, !kByte>, kRare>(true);
      case Reduction::sum:
        return take < ByteAverage<kType>,
               kByte && (kPacking >= Packing::pairs) > (packs && demands_.fits_words) ||
                   take < LongByteAverage<kType>,
               kByte && kPacking == Packing::batched > (packs) ||
                   take<Bf16Average, kPairsBf16>(packs) || take < Average<kType, Plain>,
               !kPairsBf16 || kMayNotPack > (plain) || take<Average<kType, double>, kRare>(true);
      case Reduction::plain_norm:
        return take<PlainNorm<kType>, !kByte>(true);
      case Reduction::general_norm:
        break;
    }
    return take < GeneralNorm<kType>, !kByte && kRare > (true);
  }

  template <class Op>
  static constexpr bool works_with() {
    if constexpr (requires { Loops::template kTakes<Op>; }) return Loops::template kTakes<Op>;
    return true;
  }

  template <class Op, bool kIsCompiled>
  bool take(bool meets_demands) const {
    if constexpr (kIsCompiled) {
      if constexpr (works_with<Op>()) {
        if (meets_demands) use_.template operator()<Op>();
        return meets_demands;
      }
    }
    return false;
  }

  const Demands& demands_;
  const Use& use_;
};

// Calls `use.operator()<Op>()` with the reducer that meets the demands in these loops. Gives false
// if they have none.
template <class Loops, class Use>
bool with_reducer(const Demands& demands, const Use& use) {
  return ReducerSearch<Loops, Use>(demands, use).run();
}

// Nothing if these loops cannot meet the demands; the family then declines the problem.
template <class Loops>
std::optional<Arithmetic> arithmetic_in(const std::optional<Demands>& demands) {
  std::optional<Arithmetic> found;
  if (!demands) return found;
  with_reducer<Loops>(*demands, [&]<class Op>() {
    found = {*demands, sizeof(typename Op::Lane), Op::kLanes / lanes_of(typename Op::Tag())};
  });
  return found;
}

// A function in two versions, for `run_watched`.
template <class Function>
struct Watched {
  Function* fast = nullptr;
  Function* careful = nullptr;  // null if `fast` keeps NaN itself
};

template <class Op>
constexpr bool kNeedsWatch = !std::is_same_v<Op, typename Op::Careful>;

// The loops for a plan. `Loops::general<Op>(plan)` takes any, and `Loops::best<Op>(plan)`, if there
// is one, gives the fastest for this one.
template <class Loops, class Function, class Plan>
Watched<Function> loops_for(const Plan& plan) {
  Watched<Function> loops;
  with_reducer<Loops>(plan.arithmetic, [&]<class Op>() {
    using Careful = typename Op::Careful;
    if constexpr (!kIsHot<Op>) {
      // Not worth a second version.
      loops.fast = Loops::template general<Careful>(plan);
    } else {
      if constexpr (requires { Loops::template best<Op>(plan); }) {
        loops.fast = Loops::template best<Op>(plan);
      } else {
        loops.fast = Loops::template general<Op>(plan);
      }
      if constexpr (kNeedsWatch<Op>) loops.careful = Loops::template general<Careful>(plan);
    }
  });
  assert(loops.fast != nullptr);
  return loops;
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
