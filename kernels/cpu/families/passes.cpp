// `passes`: for large, overlapping windows over wide pixels. A tile's rows are reduced into
// scratch, and then its columns from there, both in blocks of windows that share their taps.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/passes.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/window_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

constexpr i64 kScratchBytes = 56 << 10;

struct Plan : WindowPlan {
  Tiling tiling;
  i64 vectors;  // of channels, per tile
};

// Calls `visit(outers, inners)` for every pair of an outer and an inner number, a bundle at a time.
// The last bundle repeats the last pair.
template <int kCount, class Visit>
HWY_INLINE void for_each_bundle(i64 outer_count, i64 inner_count, const Visit& visit) {
  i64 outer = 0;
  i64 inner = -1;
  for (i64 left = outer_count * inner_count; left > 0;) {
    i64 outers[kCount];
    i64 inners[kCount];
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (left-- > 0 && ++inner == inner_count) {
        inner = 0;
        ++outer;
      }
      outers[i] = outer;
      inners[i] = inner;
    }
    visit(outers, inners);
  }
}

// Some vectors of a RowBlock's channels. The scratch is [input pixels, rows, vectors].
template <class Op>
class Tile {
 public:
  using State = typename Op::State;
  static constexpr int kCount = kBundle<Op>;

  Tile(const Plan& plan, const RowBlock& block, i64 first_channel)
      : plan_(plan),
        block_(block),
        reach_(reach_of(plan.geometry.width, block.column_begin, block.column_end)
                   .within(plan.geometry.width)),
        first_channel_(first_channel),
        vectors_(
            std::min(plan.vectors, ceil_div(plan.geometry.channels - first_channel, Op::kLanes))) {}

  i64 states() const { return (reach_.end - reach_.begin) * block_.rows.count * vectors_; }

  HWY_NOINLINE void reduce_rows(const Buffers& buffers, State* scratch) const {
    const ColumnReducer<Op> reducer(Op(plan_.arithmetic), plan_, buffers, block_);
    const i64 vectors = vectors_;
    for_each_bundle<kCount>(
        reach_.end - reach_.begin, vectors,
        [&](const i64* pixels, const i64* numbers) POOLTUNE_INLINE {
          i64 columns[kCount];
          State* places[kCount];
          POOLTUNE_UNROLL
          for (int i = 0; i < kCount; ++i) {
            columns[i] =
                (reach_.begin + pixels[i]) * plan_.geometry.channels + channel_of(numbers[i]);
            places[i] = scratch + pixels[i] * block_.rows.count * vectors + numbers[i];
          }
          reducer.template reduce<false>(columns, [&](i64 row, int i, State state) POOLTUNE_INLINE {
            places[i][row * vectors] = state;
          });
        });
  }

  HWY_NOINLINE void reduce_columns(const Buffers& buffers, const State* scratch) const {
    const Geometry& g = plan_.geometry;
    const Op op(plan_.arithmetic);
    const Sink<Op> sink = sink_for(op, plan_, buffers);
    const i64 channels = g.channels;
    const i64 pixel_pitch = block_.rows.count * vectors_;
    const i64 tap_pitch = g.width.tap_step * pixel_pitch;
    const i64 index_step = g.index_step();
    typename Op::Factor row_factors[WindowBlock::kMost];
    typename Op::Factor column_factors[WindowBlock::kMost];
    for (i64 row = 0; Op::kAverages && row < block_.rows.count; ++row)
      row_factors[row] = Op::factor(block_.divisor(g, row));
    for (i64 x = block_.column_begin; x < block_.column_end;) {
      const WindowBlock windows(g.width, x, block_.column_end - x);
      for (i64 i = 0; Op::kAverages && i < windows.count; ++i)
        column_factors[i] = Op::factor(g.column_divisor(windows.taps[i]));
      for_each_bundle<kCount>(
          block_.rows.count, vectors_, [&](const i64* rows, const i64* numbers) POOLTUNE_INLINE {
            const State* places[kCount];
            i64 outputs[kCount];
            POOLTUNE_UNROLL
            for (int i = 0; i < kCount; ++i) {
              places[i] = scratch + (windows.taps[0].first - reach_.begin) * pixel_pitch +
                          rows[i] * vectors_ + numbers[i];
              outputs[i] =
                  block_.output + rows[i] * g.output_row + x * channels + channel_of(numbers[i]);
            }
            reduce_block<Op, kCount>(
                op, windows,
                [&](i64 tap, int i) POOLTUNE_INLINE {
                  return add_to_indices<Op>(places[i][tap * tap_pitch], Op::at(tap * index_step));
                },
                [&](i64 window, int i, State state) POOLTUNE_INLINE {
                  const i64 origin =
                      g.first_index(windows.taps[window]) - windows.begin(window) * index_step;
                  sink.put(add_to_indices<Op>(state, Op::at(origin)),
                           factor_of(row_factors[rows[i]], column_factors[window]),
                           outputs[i] + window * channels);
                });
          });
      x += windows.count;
    }
  }

 private:
  // The last vector of a pixel overlaps the one before it, so it needs no mask.
  HWY_INLINE i64 channel_of(i64 vector) const {
    return std::min(first_channel_ + vector * Op::kLanes, plan_.geometry.channels - Op::kLanes);
  }

  static HWY_INLINE typename Op::Factor factor_of(const typename Op::Factor& row,
                                                  const typename Op::Factor& column) {
    if constexpr (Op::kAverages) return hn::Mul(row, column);
    return Op::factor(1);
  }

  const Plan& plan_;
  const RowBlock& block_;
  Reach reach_;
  i64 first_channel_;
  i64 vectors_;
};

template <class Op>
void reduce_tiles(const Plan& plan, const Buffers& buffers, i64 begin, i64 end) {
  typename Op::State scratch[kScratchBytes / sizeof(typename Op::State)];
  while (begin < end) {
    const RowBlock block = plan.tiling.block(plan.geometry, begin, end);
    for (i64 channel = 0; channel < plan.geometry.channels; channel += plan.vectors * Op::kLanes) {
      const Tile<Op> tile(plan, block, channel);
      assert(tile.states() <= std::ssize(scratch));
      tile.reduce_rows(buffers, scratch);
      tile.reduce_columns(buffers, scratch);
    }
    begin += block.rows.count;
  }
}

struct Tasks {
  static constexpr Packing kPacking = Packing::ordered;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static ShareTask<Plan>* general(const Plan& /*plan*/) {
    return reduce_tiles<Op>;
  }
};

std::optional<Arithmetic> arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  const i64 chain =
      column_chain(geometry, problem.dtype) + WindowBlock::chain(geometry.width, problem.dtype);
  return arithmetic_in<Tasks>(demands_of(problem, {.chain = chain}));
}

// The most output pixels whose inputs fit the scratch.
i64 tile_pixels(const WalkedAxis& width, const Arithmetic& arithmetic, const Settings& settings) {
  const i64 state_bytes = kVectorBytes * (arithmetic.reduction == Reduction::argmax ? 2 : 1);
  const i64 capacity = kScratchBytes / (settings.at("rows") * settings.at("vectors") * state_bytes);
  return width.in <= capacity ? width.out : windows_within(width, capacity);
}

Effort effort_of(const Geometry& geometry, const Arithmetic& arithmetic,
                 const Settings& preferred) {
  constexpr double kCyclesPerScratchStore = 5;
  constexpr double kCyclesPerRow = 60;
  constexpr double kCyclesPerWindowOfABlock = 30;
  const i64 lanes = lanes_of(arithmetic);
  const double row_vectors = real(geometry.output_rows()) * vectors_for(geometry.channels, lanes);
  const double columns = row_vectors * real(geometry.width.in);
  const double outputs = row_vectors * real(geometry.width.out);
  const double loads = columns * taps_per_window(geometry.height, preferred.at("rows")) *
                       real(geometry.depth.max_taps());
  const double reloads = outputs * taps_per_window(geometry.width, WindowBlock::kMost);
  const double scratch = (kCyclesPerScratchStore * (columns + outputs) + reloads) *
                         (arithmetic.reduction == Reduction::argmax ? 2 : 1);
  const double blocks = real(geometry.width.out) / real(preferred.at("rows"));
  return {.loads = kStraddlingLoad * loads,
          .merges = loads + reloads + columns + outputs,
          .stores = outputs,
          .overhead = scratch + real(geometry.output_rows()) *
                                    (kCyclesPerRow + kCyclesPerWindowOfABlock * blocks)};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const std::optional<Arithmetic> found = arithmetic_for(problem, geometry);
  if (!found) return std::nullopt;
  const Arithmetic& arithmetic = *found;
  const i64 lanes = lanes_of(arithmetic);
  const auto overlap = [](const Axis& axis) {
    return static_cast<double>(axis.max_taps()) * static_cast<double>(axis.out) /
           static_cast<double>(axis.in);
  };
  const double reuse = overlap(geometry.height) * overlap(geometry.width);
  // An adaptive window's tap numbers depend on its own size.
  const bool has_even_numbers =
      !geometry.counts_taps || !(geometry.height.adaptive || geometry.width.adaptive);
  if (geometry.channels < lanes || reuse < 2 || !has_even_numbers || problem.has_empty_window())
    return std::nullopt;
  const i64 block_rows =
      geometry.height.dilation > 1
          ? 1
          : std::min(geometry.height.out, static_cast<i64>(overlap(geometry.height)) + 2);
  Parameter rows{"rows", {1}};
  Parameter vectors{"vectors", {1}};
  for (const i64 count : {2, 4, 8, 16}) {
    if (rows.values.back() < block_rows) rows.values.push_back(count);
    if (vectors.values.back() * lanes < geometry.channels) vectors.values.push_back(count);
  }
  const auto is_roomy = [width = geometry.width, arithmetic](const Settings& settings) {
    // A narrow tile would do little but reduce its neighbours' columns again.
    return tile_pixels(width, arithmetic, settings) >=
           std::min(width.out, 2 * width.span() / std::max<i64>(width.in / width.out, 1) + 1);
  };
  const Space space{{rows, vectors}, is_roomy};
  if (space.is_empty()) return std::nullopt;
  const Settings preferred = space.nearest({{"rows", 16}, {"vectors", block_rows > 2 ? 2 : 4}});
  const Effort effort = effort_of(geometry, arithmetic, preferred);
  return WindowOffer{{space, preferred},
                     effort.cycles(arithmetic),
                     std::max(geometry.output_rows(), geometry.width.out),
                     Prefetches::from_memory,
                     geometry.channels % lanes == 0};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry).value();
  const i64 pixels = even_tile(geometry, tile_pixels(geometry.width, arithmetic, settings),
                               settings.at("threads"));
  Plan plan{
      {geometry, arithmetic, settings}, {pixels, settings.at("rows")}, settings.at("vectors")};
  // What comes next is the same place in the next channels, or else further along the row.
  const i64 channels = plan.vectors * lanes_of(arithmetic);
  if (channels < geometry.channels) plan.streaming.ahead = std::min(plan.streaming.ahead, channels);
  return make_share_kernel<Tasks>(plan, settings, plan.tiling.units(geometry));
}

}  // namespace

Family passes_family() { return window_family("passes", {"rows", "vectors"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(passes_family)
}  // namespace pooltune::cpu
#endif
