// Reduces many rows of a matrix to one, reading them in the order in which they lie in memory.

#if defined(POOLTUNE_CPU_SIMD_TOTALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_TOTALS_INL_H
#undef POOLTUNE_CPU_SIMD_TOTALS_INL_H
#else
#define POOLTUNE_CPU_SIMD_TOTALS_INL_H
#endif

#include "kernels/cpu/simd/reducers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// The most vectors of columns that are reduced together; their totals stay in the first-level
// cache.
constexpr i64 kMaxTotals = 128;

// Rows at even distances, whose indices also rise evenly.
template <class Op>
struct Rows {
  const typename Op::Element* first;
  i64 count;
  i64 pitch;
  i64 index;
  i64 index_step;
};

// Running totals for the vectors [begin, end) of rows that are at least a vector wide. The last
// vector of a row overlaps the one before it, so it needs no mask.
template <class Op>
class Totals {
 public:
  using State = typename Op::State;

  // `states` has room for end − begin.
  HWY_INLINE Totals(State* states, i64 width, i64 begin, i64 end, i64 first_index)
      : states_(states), width_(width), begin_(begin), end_(end) {
    for (i64 i = 0; i < end - begin; ++i) states[i] = Op::start(Op::at(first_index));
  }

  // Takes `batch` rows at a time across all columns: few enough for the prefetcher to follow. Each
  // batch is summed apart, which also keeps long sums accurate.
  HWY_INLINE void add(const Op& op, Rows<Op> rows, i64 batch, i64 ahead) {
    // Across wide rows, what comes next is the same columns of the next batch.
    ahead_ = ahead > 0 && end_ - begin_ > 4 ? std::max(ahead, batch * rows.pitch) : ahead;
    const i64 whole_end = std::min(end_, width_ / Op::kLanes);
    for (; rows.count > 0; rows.count -= batch) {
      const Rows<Op> some{rows.first, std::min(batch, rows.count), rows.pitch, rows.index,
                          rows.index_step};
      i64 vector = begin_;
      for (; vector + 4 <= whole_end; vector += 4) add_columns<4>(op, some, vector);
      if (vector + 2 <= whole_end) add_columns<2>(op, some, std::exchange(vector, vector + 2));
      for (; vector < end_; ++vector) add_columns<1>(op, some, vector);
      if (rows.count <= batch) break;
      rows.first += batch * rows.pitch;
      rows.index += batch * rows.index_step;
    }
  }

  HWY_INLINE void put(const Sink<Op>& sink, typename Op::Lane factor, i64 output) const {
    for (i64 vector = begin_; vector < end_; ++vector) {
      sink.put(states_[vector - begin_], hn::Set(typename Op::Tag(), factor),
               output + column_of(width_, vector));
    }
  }

  static HWY_INLINE i64 column_of(i64 width, i64 vector) {
    return std::min(vector * Op::kLanes, width - Op::kLanes);
  }

 private:
  template <int kCount>
  HWY_INLINE void add_columns(const Op& op, const Rows<Op>& rows, i64 vector) {
    const typename Op::Element* row = rows.first + column_of(width_, vector);
    i64 index = rows.index;
    State batch[kCount];
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i)
      batch[i] = op.lift(Op::load(row + i * Op::kLanes), Op::at(index));
    for (i64 left = rows.count - 1;; --left) {
      if (ahead_ > 0) {
        POOLTUNE_UNROLL
        for (int i = 0; i < kCount; ++i) prefetch(row + i * Op::kLanes, ahead_);
      }
      if (left == 0) break;
      row += rows.pitch;
      index += rows.index_step;
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i)
        batch[i] = op.merge(batch[i], op.lift(Op::load(row + i * Op::kLanes), Op::at(index)));
    }
    State* totals = states_ + (vector - begin_);
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) totals[i] = op.merge(totals[i], batch[i]);
  }

  State* states_;
  i64 width_;
  i64 begin_;
  i64 end_;
  i64 ahead_ = 0;
};

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
