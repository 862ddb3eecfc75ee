// The inner loops of the `slide` family.

#if defined(POOLTUNE_CPU_WINDOW_SLIDER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_WINDOW_SLIDER_INL_H
#undef POOLTUNE_CPU_WINDOW_SLIDER_INL_H
#else
#define POOLTUNE_CPU_WINDOW_SLIDER_INL_H
#endif

#include "kernels/cpu/window/share_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

constexpr i64 kRingBytes = 32 << 10;

struct SlidePlan : WindowPlan {
  i64 rows;
  // The output layers that take their turns on one group of rows, while its inputs are in cache.
  i64 layers;
};

// What a task is compiled for.
struct SlideShape {
  int kernel;
  int stride;
  int rows;  // of the output, computed together
};

// One group of output rows.
template <class Op, SlideShape kShape>
class Slider {
 public:
  using State = typename Op::State;
  static constexpr int kKernel = kShape.kernel;
  static constexpr int kStride = kShape.stride;
  static constexpr int kRows = kShape.rows;
  static constexpr int kInputRows = (kRows - 1) * kStride + kKernel;
  using Column = State[kRows];
  // The vectors of channels whose columns fit the ring.
  static constexpr i64 kVectors = kRingBytes / (kKernel - 1) / sizeof(Column);

  // `count` of its rows are wanted, from row `first` of a layer of a slice.
  HWY_INLINE Slider(const SlidePlan& plan, const Buffers& buffers, i64 slice, i64 layer, i64 first,
                    i64 count)
      : op_(plan.arithmetic),
        sink_(sink_for(op_, plan, buffers)),
        g_(plan.geometry),
        count_(count),
        channels_(g_.channels),
        output_row_(g_.output_row),
        layer_pitch_(g_.depth.tap_step * g_.height.in * g_.input_row),
        output_(slice * g_.output_slice + (layer * g_.height.out + first) * g_.output_row) {
    const Taps z = g_.depth.run(layer, layer + 1).taps;
    assert(z.count > 0 && count > 0 && count <= kRows);
    layers_ = z.count;
    // Each row is a stream of its own, so each needs less of a lead.
    ahead_ = plan.streaming.ahead / 4;
    input_ = buffers.as<const typename Op::Element>(Role::input) + slice * g_.input_slice +
             z.first * g_.height.in * g_.input_row;
    const i64 top = first * kStride - g_.height.pad_begin;
    const i64 row_weight = g_.row_weight({});
    const i64 first_number = g_.counts_taps ? z.skipped * kKernel - top : z.first * g_.height.in;
    layer_index_step_ = row_weight * (g_.counts_taps ? kKernel : g_.depth.tap_step * g_.height.in);
    POOLTUNE_UNROLL
    for (int row = 0; row < kInputRows; ++row) {
      // A row outside the input repeats the nearest inside, which a sum must then leave out.
      const i64 y = std::clamp<i64>(top + row, 0, g_.height.in - 1);
      is_clipped_ |= y != top + row;
      if constexpr (!Op::kSelects) row_bits_[row] = Op::at(y == top + row ? -1 : 0);
      offsets_[row] = y * g_.input_row;
      if constexpr (Op::kIndexed) row_bits_[row] = Op::at((first_number + y) * row_weight);
    }
    for (int row = 0; Op::kAverages && row < kRows; ++row) {
      const i64 window = first + std::min<i64>(row, count - 1);
      divisors_[row] =
          g_.divisor != 0
              ? static_cast<double>(g_.divisor)
              : static_cast<double>(z.counted * g_.height.run(window, window + 1).taps.counted);
    }
  }

  // Computes the channels [begin, end), which are at most kVectors vectors.
  HWY_INLINE void slide(i64 begin, i64 end) const {
    assert(channels_ >= Op::kLanes && end - begin <= kVectors * Op::kLanes);
    Column ring[kKernel - 1][kVectors];
    Column* kept[kKernel - 1];
    POOLTUNE_UNROLL
    for (int i = 0; i < kKernel - 1; ++i) kept[i] = ring[i];
    const WalkedAxis width = g_.width;
    typename Op::Factor factors[kRows];
    i64 factors_count = -1;
    i64 x = -width.pad_begin;
    i64 output = output_;
    for (i64 start = x, left = width.out; left > 0; --left, start += kStride, output += channels_) {
      for (; x < start + kKernel - 1; ++x)
        take_column(x, width.in, begin, end, kept, [](i64, i64, const Column&) POOLTUNE_INLINE {});

      const i64 counted = std::min(x + 1, width.counted_end) - std::max(start, width.counted_begin);
      if (!Op::kAverages || HWY_UNLIKELY(counted != factors_count)) {
        factors_count = counted;
        POOLTUNE_UNROLL
        for (int row = 0; row < kRows; ++row)
          factors[row] = Op::factor(divisors_[row] * g_.column_divisor({.counted = counted}));
      }
      // Columns come numbered from the start of the row and the top of the group.
      const auto origin = Op::at(g_.counts_taps ? -start : 0);
      const auto origin_step = Op::at(g_.counts_taps ? -kStride * kKernel : 0);
      take_column(x++, width.in, begin, end, kept,
                  [&](i64 vector, i64 channel, const Column& last) POOLTUNE_INLINE {
                    auto row_origin = origin;
                    POOLTUNE_UNROLL
                    for (int row = 0; row < kRows;
                         ++row, row_origin = hn::Add(row_origin, origin_step)) {
                      if (row > 0 && HWY_UNLIKELY(row == count_)) break;
                      State taps[kKernel];
                      POOLTUNE_UNROLL
                      for (int tap = 0; tap < kKernel - 1; ++tap)
                        taps[tap] = kept[tap][vector][row];
                      taps[kKernel - 1] = last[row];
                      sink_.put(add_to_indices<Op>(merge_in_any_order(op_, taps), row_origin),
                                factors[row], output + row * output_row_ + channel);
                      if (HWY_UNLIKELY(ahead_ != 0))
                        sink_.prefetch(output + row * output_row_ + channel + ahead_);
                    }
                  });
    }
  }

 private:
  // Reduces column `x`, shows it to `visit`, and keeps it in place of the oldest.
  template <class Visit>
  HWY_INLINE void take_column(i64 x, i64 width, i64 begin, i64 end, Column* (&kept)[kKernel - 1],
                              const Visit& visit) const {
    const bool is_inside = static_cast<u64>(x) < static_cast<u64>(width);
    const i64 last = channels_ - Op::kLanes;
    Column* const oldest = kept[0];
    i64 vector = 0;
    do {
      // The last vector of a pixel overlaps the one before it, so it needs no mask.
      const i64 channel = std::min(begin, last);
      Column column;
      if (HWY_LIKELY(is_inside)) {
        reduce_column(input_ + x * channels_ + channel, x, column);
      } else {
        POOLTUNE_UNROLL
        for (State& state : column) state = neutral<Op>();
      }
      visit(vector, channel, column);
      POOLTUNE_UNROLL
      for (int row = 0; row < kRows; ++row) oldest[vector][row] = column[row];
      ++vector;
    } while ((begin += Op::kLanes) < end);
    POOLTUNE_UNROLL
    for (int i = 0; i < kKernel - 2; ++i) kept[i] = kept[i + 1];
    kept[kKernel - 2] = oldest;
  }

  HWY_INLINE void reduce_column(const typename Op::Element* top, i64 x, Column& column) const {
    State rows[kInputRows];
    const auto load = [&](int row) POOLTUNE_INLINE {
      return op_.lift(Op::load(top + offsets_[row]), Op::kIndexed ? row_bits_[row] : Op::at(0));
    };
    const auto load_all = [&]() POOLTUNE_INLINE {
      POOLTUNE_UNROLL
      for (int row = 0; row < kInputRows; ++row) rows[row] = load(row);
    };
    load_all();
    // Indices need the layers merged last, in their order. Otherwise first is cheaper.
    for (i64 left = layers_ - 1; !Op::kIndexed && HWY_UNLIKELY(left > 0); --left) {
      top += layer_pitch_;
      POOLTUNE_UNROLL
      for (int row = 0; row < kInputRows; ++row) rows[row] = op_.merge(rows[row], load(row));
    }
    if (!Op::kSelects && is_clipped_) {
      POOLTUNE_UNROLL
      for (int row = 0; row < kInputRows; ++row) {
        POOLTUNE_UNROLL
        for (auto& part : rows[row].part)
          part = hn::And(part, hn::BitCast(typename Op::Tag(), row_bits_[row]));
      }
    }
    POOLTUNE_UNROLL
    for (int row = 0; row < kRows; ++row)
      column[row] = add_to_indices<Op>(reduce_rows(rows, row), Op::at(x));
    for (i64 layer = 1; Op::kIndexed && HWY_UNLIKELY(layer < layers_); ++layer) {
      top += layer_pitch_;
      load_all();
      POOLTUNE_UNROLL
      for (int row = 0; row < kRows; ++row) {
        column[row] = op_.merge(
            column[row],
            add_to_indices<Op>(reduce_rows(rows, row), Op::at(x + layer * layer_index_step_)));
      }
    }
    if (HWY_LIKELY(ahead_ == 0)) return;
    POOLTUNE_UNROLL
    for (int row = 0; row < kInputRows; ++row) prefetch(top + ahead_, offsets_[row]);
  }

  // With stride 1, two neighbouring windows start with the rows they share, and the compiler
  // computes those once.
  HWY_INLINE State reduce_rows(const State (&rows)[kInputRows], int window) const {
    const int first = window * kStride;
    const bool ends_shared = kStride == 1 && window % 2 == 0;
    const int shared = ends_shared ? first + 1 : first;
    State state = rows[shared];
    POOLTUNE_UNROLL
    for (int i = 1; i < kKernel - 1; ++i) state = op_.merge(state, rows[shared + i]);
    return ends_shared ? op_.merge(rows[first], state)
                       : op_.merge(state, rows[first + kKernel - 1]);
  }

  // For indices, what each input row adds to them. For a sum, a mask of whether it is inside.
  typename Op::Indices row_bits_[kInputRows];
  Op op_;
  Sink<Op> sink_;
  const Geometry& g_;
  i64 count_;
  i64 channels_;
  i64 output_row_;
  i64 layer_pitch_;
  i64 output_;

  i64 layers_;
  i64 ahead_;
  i64 layer_index_step_;
  const typename Op::Element* input_;
  bool is_clipped_ = false;
  i64 offsets_[kInputRows];
  double divisors_[kRows] = {};
};

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
