// `rows`: for overlapping windows over pixels of a few vectors at the most. Whole input rows are
// reduced into scratch rows, and the windows along the width are reduced from there. A wide window
// is made of groups of taps that are worked out once for every place, so k taps cost about 2√k.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/window_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

constexpr i64 kScratchBytes = 56 << 10;
constexpr int kUnroll = 4;
// Whole vectors are stored and loaded past the last input of a row.
constexpr i64 kSlackVectors = 2;

struct Plan : WindowPlan {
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
class Tile {
 public:
  using State = typename Op::State;
  using Lane = typename Op::Lane;
  using Tag = typename Op::Tag;
  static constexpr i64 kLanes = Op::kLanes;

  HWY_INLINE Tile(const Plan& plan, const RowBlock& block, const Buffers& buffers, Lane* scratch)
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
      for (; kIsHot<Op> && channels <= kLanes && x + kUnroll <= stop;
           x += kUnroll, from += kUnroll * advance, output += kUnroll * channels) {
        reduce_vectors<kUnroll>(taps, from, advance, terms,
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
    for (; kIsHot<Op> && at + kUnroll * kLanes <= count; at += kUnroll * kLanes) {
      reduce_vectors<kUnroll>(taps, at, kLanes, terms, [&](int i, State state) POOLTUNE_INLINE {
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

  const Plan& plan_;
  const Geometry& g_;
  const RowBlock& block_;
  Op op_;
  Sink<Op> sink_;
  Lane* groups_;
  i64 group_ = plan_.group;
  i64 tap_pitch_;
  Reach reach_;
};

template <class Op>
void reduce_tiles(const Plan& plan, const Buffers& buffers, i64 begin, i64 end) {
  HWY_ALIGN typename Op::Lane scratch[kScratchBytes / sizeof(typename Op::Lane)];
  while (begin < end) {
    const RowBlock block = plan.tiling.block(plan.geometry, begin, end);
    const Tile<Op> tile(plan, block, buffers, scratch);
    tile.reduce_rows(buffers);
    for (i64 row = 0; row < block.rows.count; ++row) tile.reduce_columns(row);
    begin += block.rows.count;
  }
}

struct Tasks {
  static constexpr Packing kPacking = Packing::ordered;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static ShareTask<Plan>* general() {
    if constexpr (Op::kParts == 1) return reduce_tiles<Op>;
    return nullptr;
  }
};

struct ChooseFactors {
  static constexpr Packing kPacking = Packing::none;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static std::vector<std::byte> with(const Geometry& g) {
    std::vector<std::byte> bytes((g.output_row + Op::kLanes) * sizeof(typename Op::Lane));
    auto* factors = reinterpret_cast<typename Op::Lane*>(bytes.data());
    std::fill_n(factors + g.output_row, Op::kLanes, 1);
    for (i64 x = 0; x < g.width.out; ++x) {
      std::fill_n(factors + x * g.channels, g.channels,
                  hn::GetLane(Op::factor(g.column_divisor(g.width.taps(x)))));
    }
    return bytes;
  }
};

bool is_flat(const WalkedAxis& width) {
  // Padding that dwarfs the input must not be paid for.
  return !width.adaptive && width.stride == 1 && width.span() <= 2 * width.in + 2;
}

// How many output pixels have their inputs in a scratch row of `kib`.
i64 tile_pixels(const Geometry& geometry, const Arithmetic& arithmetic, i64 kib) {
  const WalkedAxis& width = geometry.width;
  const i64 capacity = (kib << 10) / arithmetic.lane_bytes() / geometry.channels;
  return width.in <= capacity && !is_flat(width) ? width.out : windows_within(width, capacity);
}

i64 output_vectors(const Geometry& geometry, i64 lanes) {
  return is_flat(geometry.width) ? ceil_div(geometry.output_row, lanes)
                                 : geometry.width.out * ceil_div(geometry.channels, lanes);
}

// From the scratch. Making the groups is a pass of its own, which costs about two loads more.
double loads_per_row(const Geometry& geometry, i64 lanes, i64 group) {
  const i64 taps = geometry.width.max_taps();
  return (group == 1 ? 0 : real(group + 2) * vectors_for(geometry.input_row, lanes)) +
         real(taps / group + taps % group) * real(output_vectors(geometry, lanes));
}

i64 best_group(const Geometry& geometry, i64 lanes) {
  i64 best = 1;
  for (i64 group = 2; group <= geometry.width.max_taps(); ++group) {
    if (loads_per_row(geometry, lanes, group) < loads_per_row(geometry, lanes, best)) best = group;
  }
  return best;
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const Arithmetic arithmetic = two_pass_arithmetic(problem, geometry);
  const i64 lanes = lanes_of(arithmetic);
  const WalkedAxis& width = geometry.width;
  if (arithmetic.reduction == Reduction::argmax || arithmetic.is_rare() ||
      geometry.channels >= kUnroll * lanes || problem.has_empty_window())
    return std::nullopt;
  const bool flat = is_flat(width);
  // Inputs between the windows would be reduced for nothing.
  if (width.in / width.out > 4 * width.max_taps() ||
      (geometry.row_taps() == 1 && !flat && width.max_taps() < 8))
    return std::nullopt;
  Parameter tile{"kib", {}};
  for (i64 kib = 2, pixels = 0; 2 * kib << 10 < kScratchBytes && pixels < width.out; kib *= 2) {
    pixels = tile_pixels(geometry, arithmetic, kib);
    if (pixels > 0) tile.values.push_back(kib);
  }
  if (tile.values.empty()) return std::nullopt;
  const double rows = real(geometry.output_rows());
  const double columns = rows * vectors_for(geometry.input_row, lanes);
  const double loads =
      columns * taps_per_window(geometry.height, 8) * real(geometry.depth.max_taps());
  const double reloads = rows * loads_per_row(geometry, lanes, best_group(geometry, lanes));
  const double outputs = rows * real(output_vectors(geometry, lanes));
  const Effort effort{
      1.5 * loads, loads + columns + reloads, outputs,
      4 * columns + 1.2 * reloads + rows * (70 + (flat ? 0 : 20 * real(width.runs())))};
  const i64 window_kib = width.max_taps() * geometry.channels * arithmetic.lane_bytes() >> 10;
  return WindowOffer{
      {.space = {{tile}},
       .preferred = {{"kib", std::max<i64>(geometry.channels > 2 ? 8 : 4, 4 * window_kib)}}},
      effort.total_cycles(arithmetic),
      std::max(geometry.output_rows(), width.out),
      Prefetches::from_memory,
      (flat ? geometry.output_row : geometry.channels) % lanes == 0};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const Arithmetic arithmetic = two_pass_arithmetic(problem, geometry);
  const WalkedAxis& width = geometry.width;
  const i64 lanes = lanes_of(arithmetic);
  const i64 kib = settings.at("kib");
  const i64 pixels =
      even_tile(geometry, tile_pixels(geometry, arithmetic, kib), settings.at("threads"));
  const i64 whole_row = is_flat(width) ? width.out + width.span() - 1 : width.in;
  const i64 row_pitch =
      round_up(std::min((kib << 10) / arithmetic.lane_bytes(), whole_row * geometry.channels),
               lanes) +
      kSlackVectors * lanes;
  Plan plan{{geometry, arithmetic, settings},
            {pixels, kScratchBytes / (row_pitch * arithmetic.lane_bytes()) - 1},
            row_pitch,
            best_group(geometry, lanes),
            is_flat(width)};

  if (plan.is_flat && arithmetic.reduction == Reduction::sum && !width.counts_every_tap()) {
    plan.factors = ReducerSwitch<ChooseFactors>::call(arithmetic, geometry);
  }
  const i64 units = plan.tiling.units(geometry);
  return make_share_kernel<ChooseSweeps<Tasks, Plan, ShareTask<Plan>>>(std::move(plan), settings,
                                                                       units);
}

}  // namespace

Family rows_family() { return window_family("rows", {"kib"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(rows_family)
}  // namespace pooltune::cpu
#endif
