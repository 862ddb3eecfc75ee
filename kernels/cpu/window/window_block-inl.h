// Reduces the windows of a WindowBlock, for the families that make one pass for each axis.

#if defined(POOLTUNE_CPU_WINDOW_WINDOW_BLOCK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_WINDOW_WINDOW_BLOCK_INL_H
#undef POOLTUNE_CPU_WINDOW_WINDOW_BLOCK_INL_H
#else
#define POOLTUNE_CPU_WINDOW_WINDOW_BLOCK_INL_H
#endif

#include "kernels/cpu/window/share_kernel-inl.h"
#include "kernels/cpu/window/window_block.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// The vectors that go through a block side by side, which pays for its loops.
template <class Op>
constexpr int kBundle = kIsHot<Op> ? 4 / Op::kParts : 1;

// `load(tap, i)` gives a State of the bundle's vector i, and `put(window, i, state)` takes one.
template <class Op, int kCount, class Load, class Put>
HWY_INLINE void reduce_block(const Op& op, const WindowBlock& block, const Load& load,
                             const Put& put) {
  using State = typename Op::State;
  const auto for_each_vector = [](const auto& visit) POOLTUNE_INLINE {
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) visit(i);
  };
  State totals[kCount];
  const auto clear = [&](int i) POOLTUNE_INLINE { totals[i] = neutral<Op>(); };
  const auto add = [&](i64 tap) POOLTUNE_INLINE {
    for_each_vector([&](int i) POOLTUNE_INLINE {
      totals[i] = merge_in_any_order(op, totals[i], load(tap, i));
    });
  };
  // Adds so many taps, from `tap` on and `step` apart. Long sums take them in batches.
  const bool is_long = kDrifts<Op> && block.end(block.count - 1) > WindowBlock::kLongSum;
  const auto add_taps = [&](i64 tap, i64 taps, i64 step) POOLTUNE_INLINE {
    while (HWY_UNLIKELY(is_long) && taps > 2) {
      State earlier[kCount];
      for_each_vector([&](int i) POOLTUNE_INLINE { earlier[i] = totals[i]; });
      for_each_vector(clear);
      for (i64 left = std::min(taps, WindowBlock::kBatch); left > 0; --left, --taps, tap += step)
        add(tap);
      for_each_vector([&](int i) POOLTUNE_INLINE { totals[i] = op.merge(earlier[i], totals[i]); });
    }
    for (; taps > 0; --taps, tap += step) add(tap);
  };
  const i64 count = block.count;
  const i64 middle = block.end(0);
  State lefts[WindowBlock::kMost][kCount];
  for_each_vector(clear);
  for (i64 window = count - 1, tap = middle; window >= 0; --window) {
    add_taps(tap - 1, tap - block.begin(window), -1);
    tap = block.begin(window);
    for_each_vector([&](int i) POOLTUNE_INLINE { lefts[window][i] = totals[i]; });
  }
  for_each_vector(clear);
  for (i64 window = 0, tap = middle; window < count; ++window) {
    add_taps(tap, block.end(window) - tap, 1);
    tap = block.end(window);
    for_each_vector([&](int i) POOLTUNE_INLINE {
      put(window, i, merge_in_any_order(op, lefts[window][i], totals[i]));
    });
  }
}

// The first pass: reduces a RowBlock's layers and rows. Indices come out without their column.
template <class Op>
class ColumnReducer {
 public:
  HWY_INLINE ColumnReducer(const Op& op, const WindowPlan& plan, const Buffers& buffers,
                           const RowBlock& block)
      : op_(op),
        block_(block),
        input_(buffers.as<const typename Op::Element>(Role::input) + block.input) {
    const Geometry& g = plan.geometry;
    const i64 weight = g.row_weight({});
    row_pitch_ = g.height.tap_step * g.input_row;
    layer_pitch_ = g.depth.tap_step * g.height.in * g.input_row;
    room_ = g.input_size - block.input - (block.layers.count - 1) * layer_pitch_ -
            (block.rows.end(block.rows.count - 1) - 1) * row_pitch_;
    ahead_ = plan.streaming.ahead;
    if constexpr (Op::kIndexed) {
      row_step_ = weight * (g.counts_taps ? 1 : g.height.tap_step);
      layer_step_ = weight * (g.counts_taps ? g.height.kernel : g.depth.tap_step * g.height.in);
      for (i64 row = 0; row < block.rows.count; ++row) {
        const Taps& y = block.rows.taps[row];
        const i64 number = g.counts_taps ? block.layers.skipped * g.height.kernel + y.skipped
                                         : block.layers.first * g.height.in + y.first;
        origins_[row] = number * weight - block.rows.begin(row) * row_step_;
      }
    }
  }

  // For the vectors at `columns`, in elements. With `kAtEnd` they may run past the tensor.
  template <bool kAtEnd, size_t kCount, class Put>
  HWY_INLINE void reduce(const i64 (&columns)[kCount], const Put& put) const {
    const i64 layers = block_.layers.count;
    const auto load = [&](i64 tap, int i) POOLTUNE_INLINE {
      const typename Op::Element* from = input_ + tap * row_pitch_ + columns[i];
      const auto lifted = [&](i64 layer) POOLTUNE_INLINE {
        return op_.lift(kAtEnd ? Op::load_within(from, room_ - columns[i]) : Op::load(from),
                        Op::at(tap * row_step_ + layer * layer_step_));
      };
      auto state = lifted(0);
      for (i64 layer = 1; HWY_UNLIKELY(layer < layers); ++layer) {
        from += layer_pitch_;
        state = op_.merge(state, lifted(layer));
      }
      if (HWY_UNLIKELY(ahead_ != 0)) prefetch(from, ahead_);
      return state;
    };
    reduce_block<Op, kCount>(
        op_, block_.rows, load, [&](i64 row, int i, typename Op::State state) POOLTUNE_INLINE {
          put(row, i, Op::kIndexed ? add_to_indices<Op>(state, Op::at(origins_[row])) : state);
        });
  }

 private:
  Op op_;
  const RowBlock& block_;
  const typename Op::Element* input_;
  i64 row_pitch_;
  i64 layer_pitch_;
  i64 room_;  // from the start of the last row to the end of the tensor
  i64 ahead_;
  i64 row_step_ = 0;
  i64 layer_step_ = 0;
  i64 origins_[WindowBlock::kMost];
};

// The longest chain of additions in the first pass.
inline i64 column_chain(const Geometry& geometry, DType dtype) {
  return geometry.depth.max_taps() + WindowBlock::chain(geometry.height, dtype);
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
