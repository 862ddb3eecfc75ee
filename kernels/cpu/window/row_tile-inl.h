// The inner loops of the `rows` family.

#if defined(POOLTUNE_CPU_WINDOW_ROW_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_WINDOW_ROW_TILE_INL_H
#undef POOLTUNE_CPU_WINDOW_ROW_TILE_INL_H
#else
#define POOLTUNE_CPU_WINDOW_ROW_TILE_INL_H
#endif

#include "kernels/cpu/window/window_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

constexpr int kRowUnroll = 4;

struct RowPlan : WindowPlan {
  Tiling tiling;
  i64 row_pitch;  // in the scratch
  i64 group;      // taps; 1 for no groups
  // With stride 1, a row is one flat array whatever its channels, and padding is put in the
  // scratch.
  bool is_flat;
  // For a flat average whose divisor changes along the row: each output's factor, as lane bits.
  std::vector<std::byte> factors;
};

// One RowBlock. The scratch has a row of groups, and then the block's rows.
template <class Op>
class RowTile {
 public:
  using State = typename Op::State;
  using Lane = typename Op::Lane;
  using Tag = typename Op::Tag;
  static constexpr i64 kLanes = Op::kLanes;

  HWY_INLINE RowTile(const RowPlan& plan, const RowBlock& block, const Buffers& buffers,
                     Lane* scratch)
      : plan_(plan),
        g_(plan.geometry),
        block_(block),
        op_(plan.arithmetic),
        sink_(sink_for(op_, plan, buffers)),
        groups_(scratch),
        tap_pitch_(g_.width.tap_step * g_.channels),
        reach_(reach_of(g_.width, block.column_begin, block.column_end)) {
    if (plan.is_flat)
      tap_pitch_ = g_.width.dilation * g_.channels;
    else
      reach_ = reach_.within(g_.width);
  }

  HWY_INLINE void reduce_rows(const Buffers& buffers) const {
    constexpr int kCount = kBundle<Op>;
    const Reach inside = reach_.within(g_.width);
    const i64 first = inside.begin * g_.channels;
    const i64 end = inside.end * g_.channels;
    const i64 before = (inside.begin - reach_.begin) * g_.channels;
    const i64 pitch = plan_.row_pitch;
    for (i64 row = 0; before > 0 && row < block_.rows.count; ++row) pad(row_at(row), 0, before);
    assert(length() + kLanes <= pitch);
    const ColumnReducer<Op> reducer(op_, plan_, buffers, block_);
    Lane* const top = row_at(0) + before;
    const auto reduce = [&]<bool kAtEnd, int kVectors>(i64 from) POOLTUNE_INLINE {
      i64 columns[kVectors];
      POOLTUNE_UNROLL
      for (int i = 0; i < kVectors; ++i)
        columns[i] = kAtEnd ? from : std::min(from + i * kLanes, end - kLanes);
      reducer.template reduce<kAtEnd>(columns, [&](i64 row, int i, State state) POOLTUNE_INLINE {
        hn::StoreU(state.part[0], Tag(), top + row * pitch + (columns[i] - first));
      });
    };
    i64 from = first;
    for (; end - from > kLanes; from += kCount * kLanes) {
      reduce.template operator()<false, kCount>(from);
    }
    if (from < end) reduce.template operator()<true, 1>(from);
    // Lanes beyond the tile are computed and dropped; stale NaNs there would trip the watch.
    for (i64 row = 0; row < block_.rows.count; ++row)
      pad(row_at(row), before + end - first, length() + kLanes);
  }

  HWY_INLINE void reduce_columns(i64 row) const {
    const Lane* taps = row_at(row);
    if (plan_.group > 1) {
      const i64 count = length() - (plan_.group - 1) * tap_pitch_;
      reduce_taps(taps, count, {0, plan_.group},
                  [&](State state, i64 at, i64 /*room*/)
                      POOLTUNE_INLINE { hn::Store(state.part[0], Tag(), groups_ + at); });
      pad(groups_, std::max<i64>(count, 0), count + kLanes);
    }
    const double divisor = block_.divisor(g_, row);
    const i64 output = block_.output + row * g_.output_row + block_.column_begin * g_.channels;
    const i64 outputs = (block_.column_end - block_.column_begin) * g_.channels;
    if (plan_.is_flat) return reduce_flat(taps, divisor, output, outputs);
    reduce_pixels(taps, divisor, output, output + outputs);
  }

 private:
  // A window's taps: whole groups, and then single ones.
  struct Terms {
    i64 groups;
    i64 singles;
  };

  HWY_INLINE Terms terms_of(i64 taps) const {
    return plan_.group == 1 ? Terms{0, taps} : Terms{taps / plan_.group, taps % plan_.group};
  }
  HWY_INLINE Lane* row_at(i64 row) const { return groups_ + (row + 1) * plan_.row_pitch; }
  HWY_INLINE i64 length() const { return (reach_.end - reach_.begin) * g_.channels; }

  static HWY_INLINE void pad(Lane* row, i64 begin, i64 end) {
    for (; begin < end; begin += kLanes) hn::StoreU(neutral<Op>().part[0], Tag(), row + begin);
  }

  HWY_INLINE void reduce_flat(const Lane* taps, double divisor, i64 output, i64 outputs) const {
    const auto* factors = plan_.factors.empty()
                              ? nullptr
                              : reinterpret_cast<const Lane*>(plan_.factors.data()) +
                                    block_.column_begin * g_.channels;
    const auto shared =
        Op::factor(divisor * (factors ? 1 : g_.column_divisor({.counted = g_.width.kernel})));
    reduce_taps(taps, outputs, terms_of(g_.width.kernel),
                [&](State state, i64 at, i64 room) POOLTUNE_INLINE {
                  auto factor = shared;
                  if constexpr (Op::kAverages) {
                    if (factors != nullptr)
                      factor = hn::Mul(shared, hn::LoadU(Tag(), factors + at));
                  }
                  sink_.put(state, factor, output + at, room);
                });
  }

  HWY_INLINE void reduce_pixels(const Lane* taps, double divisor, i64 output,
                                i64 output_end) const {
    const i64 channels = g_.channels;
    const i64 advance = g_.width.window_step * channels;
    for (i64 x = block_.column_begin; x < block_.column_end;) {
      const auto [pixels, column] = g_.width.run(x, block_.column_end);
      const Terms terms = terms_of(column.count);
      const auto factor = Op::factor(divisor * g_.column_divisor(column));
      const auto put = [&](State state, i64 at, i64 room)
                           POOLTUNE_INLINE { sink_.put(state, factor, output + at, room); };
      i64 from = (column.first - reach_.begin) * channels;
      const i64 stop = x + pixels;
      for (; kIsHot<Op> && channels <= kLanes && x + kRowUnroll <= stop;
           x += kRowUnroll, from += kRowUnroll * advance, output += kRowUnroll * channels) {
        reduce_vectors<kRowUnroll>(taps, from, advance, terms,
                                   [&](int i, State state) POOLTUNE_INLINE {
                                     put(state, i * channels, output_end - output - i * channels);
                                   });
      }
      for (; x < stop; ++x, from += advance, output += channels) {
        for (i64 at = 0; at < channels; at += kLanes) {
          reduce_vectors<1>(taps, from + at, 0, terms, [&](int, State state) POOLTUNE_INLINE {
            put(state, at, output_end - output - at);
          });
        }
      }
    }
  }

  // Reduces a window for each of `count` neighbouring lanes.
  template <class Put>
  HWY_INLINE void reduce_taps(const Lane* taps, i64 count, Terms terms, const Put& put) const {
    i64 at = 0;
    for (; kIsHot<Op> && at + kRowUnroll * kLanes <= count; at += kRowUnroll * kLanes) {
      reduce_vectors<kRowUnroll>(taps, at, kLanes, terms, [&](int i, State state) POOLTUNE_INLINE {
        put(state, at + i * kLanes, kLanes);
      });
    }
    for (; at < count; at += kLanes) {
      reduce_vectors<1>(taps, at, 0, terms,
                        [&](int, State state) POOLTUNE_INLINE { put(state, at, count - at); });
    }
  }

  // `kCount` vectors of windows, which are `step` lanes apart.
  template <int kCount, class Put>
  HWY_INLINE void reduce_vectors(const Lane* taps, i64 from, i64 step, Terms terms,
                                 const Put& put) const {
    State states[kCount];
    POOLTUNE_UNROLL
    for (State& state : states) state = neutral<Op>();
    const auto add = [&](const Lane* row, i64 count, i64 pitch) POOLTUNE_INLINE {
      for (; count > 0; --count, from += pitch) {
        POOLTUNE_UNROLL
        for (int i = 0; i < kCount; ++i)
          states[i] = op_.merge(states[i], {hn::LoadU(Tag(), row + from + i * step)});
      }
    };
    add(groups_, terms.groups, group_ * tap_pitch_);
    add(taps, terms.singles, tap_pitch_);
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) put(i, states[i]);
  }

  const RowPlan& plan_;
  const Geometry& g_;
  const RowBlock& block_;
  Op op_;
  Sink<Op> sink_;
  Lane* groups_;
  i64 group_ = plan_.group;
  i64 tap_pitch_;
  Reach reach_;
};

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
