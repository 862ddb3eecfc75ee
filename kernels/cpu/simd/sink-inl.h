// The way from a reducer's States to a problem's outputs.

#if defined(POOLTUNE_CPU_SIMD_SINK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_SINK_INL_H
#undef POOLTUNE_CPU_SIMD_SINK_INL_H
#else
#define POOLTUNE_CPU_SIMD_SINK_INL_H
#endif

#include "kernels/cpu/simd/reducers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// Finishes States and stores them in a problem's outputs.
template <class Op>
class Sink {
 public:
  Sink(const Op& op, const Arithmetic& arithmetic, void* output, void* indices, bool bypass = false)
      : op_(op),
        output_(static_cast<typename Op::Element*>(output)),
        indices_(indices),
        index_dtype_(arithmetic.index_dtype),
        plain_room_(bypass ? kNoPlainRoom : Op::kLanes) {}

  // Writes a whole vector if there is `room`, even where only some of its lanes are results: that
  // is cheaper than a partial store, and the caller overwrites the rest next.
  HWY_INLINE void put(typename Op::State state, typename Op::Factor factor, i64 position,
                      i64 room = Op::kLanes) const {
    // Stores of every index type are most of a kernel's code, so only f32 has them in line.
    if constexpr (Op::kParts > 2 || (kIsHot<Op> && (!Op::kIndexed || Op::kType == DType::f32))) {
      store(state, factor, position, room);
    } else {
      store_out_of_line(state.part[0], state.part[Op::kParts - 1], factor, position, room);
    }
  }

  // Fetches a place that will be written, unless stores go past the caches.
  HWY_INLINE void prefetch(i64 position) const {
    if (plain_room_ != kNoPlainRoom) HWY_NAMESPACE::prefetch(output_, position);
  }

 private:
  HWY_NOINLINE void store_out_of_line(typename Op::Vector first, typename Op::Vector last,
                                      typename Op::Factor factor, i64 position, i64 room) const {
    typename Op::State state{first};
    state.part[Op::kParts - 1] = last;
    store(state, factor, position, room);
  }

  HWY_INLINE void store(typename Op::State state, typename Op::Factor factor, i64 position,
                        i64 room) const {
    store_result(Op::template to_memory<Op::kSelects>(op_.finish(state, factor)),
                 typename Op::MemoryTag(), output_ + position, room, plain_room_);
    if constexpr (Op::kIndexed) {
      store_indices(Op::indices(state), typename Op::IndexTag(), index_dtype_, indices_, position,
                    room, plain_room_);
    }
  }

  Op op_;
  typename Op::Element* output_;
  void* indices_;
  DType index_dtype_;
  i64 plain_room_;
};

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
