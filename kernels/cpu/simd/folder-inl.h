// Reduces across the lanes of many States at once.

#if defined(POOLTUNE_CPU_SIMD_FOLDER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_FOLDER_INL_H
#undef POOLTUNE_CPU_SIMD_FOLDER_INL_H
#else
#define POOLTUNE_CPU_SIMD_FOLDER_INL_H
#endif

#include "kernels/cpu/simd/sink-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// Collects the States of consecutive outputs, and stores their totals a vector at a time.
template <class Op>
class Folder {
 public:
  using State = typename Op::State;

  Folder(const Op& op, const Sink<Op>& sink) : op_(op), sink_(sink) {
    std::fill_n(factors_, 2 * Op::kLanes, 1);
  }

  HWY_INLINE void move_to(i64 output) {
    if (output == output_ + count_) return;
    flush();
    output_ = output;
  }

  // Whole vectors of States are folded in line, where that overlaps the next loads.
  template <class Next>
  HWY_INLINE void add_many(i64 count, typename Op::Vector factor, const Next& next) {
    if (count_ == 0) {
      const Sink<Op> sink = sink_;
      i64 output = output_;
      for (; count >= Op::kLanes; count -= Op::kLanes, output += Op::kLanes) {
        State states[Op::kLanes];

        for (State& state : states) state = next();
        sink.put(fold<Op::kLanes>(states), factor, output);
      }
      output_ = output;
    }
    add(count, factor, next);
  }

  // Takes `count` States, one call of `next()` each.
  template <class Next>
  HWY_INLINE void add(i64 count, typename Op::Vector factor, const Next& next) {
    while (count > 0) {
      const i64 taken = std::min(count, Op::kLanes - count_);
      if constexpr (Op::kAverages) hn::StoreU(factor, typename Op::Tag(), factors_ + count_);
      for (State *state = states_ + count_, *end = state + taken; state < end; ++state)
        *state = next();
      count -= taken;
      count_ += taken;
      if (count_ == Op::kLanes) put_all();
    }
  }

  HWY_INLINE void flush() {
    if (count_ > 0) put_all();
  }

 private:
  HWY_NOINLINE void put_all() {
    if (HWY_UNLIKELY(count_ < Op::kLanes)) {
      for (i64 i = count_; i < Op::kLanes; ++i) states_[i] = neutral<Op>();
    }
    sink_.put(fold<Op::kLanes>(states_), hn::Load(typename Op::Tag(), factors_), output_, count_);
    output_ += std::exchange(count_, 0);
  }

  // Gives each of `kCount` States an equal part of the lanes.
  template <i64 kCount>
  HWY_INLINE State fold(const State* states) const {
    if constexpr (kCount == 1) {
      return *states;
    } else {
      const State low = fold<kCount / 2>(states);
      const State high = fold<kCount / 2>(states + kCount / 2);
      State even;
      State odd;
      POOLTUNE_UNROLL
      for (int i = 0; i < Op::kParts; ++i) {
        even.part[i] = hn::ConcatEven(typename Op::Tag(), high.part[i], low.part[i]);
        odd.part[i] = hn::ConcatOdd(typename Op::Tag(), high.part[i], low.part[i]);
      }
      return merge_in_any_order(op_, even, odd);
    }
  }

  State states_[Op::kLanes];
  HWY_ALIGN typename Op::Lane factors_[2 * Op::kLanes];
  Op op_;
  Sink<Op> sink_;
  i64 output_ = 0;
  i64 count_ = 0;
};

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
