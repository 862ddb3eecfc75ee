// `rows`: for overlapping windows over pixels of a few vectors at the most. Whole input rows are
// reduced into scratch rows, and the windows along the width are reduced from there. A wide window
// is made of groups of taps that are worked out once for every place, so k taps cost about 2√k.
//
//   scratch   0 1 2 3 4 5 6 7     the window's rows, already reduced
//   groups    A B C D E F         A = 0 1 2, B = 1 2 3, and so on
//   output    A + D + 6           a window of 7 taps: two groups and a single one

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/row_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

constexpr i64 kScratchBytes = 56 << 10;

// Whole vectors are stored and loaded past the last input of a row.
constexpr i64 kSlackVectors = 2;

template <class Op>
void reduce_tiles(const RowPlan& plan, const Buffers& buffers, i64 begin, i64 end) {
  HWY_ALIGN typename Op::Lane scratch[kScratchBytes / sizeof(typename Op::Lane)];
  while (begin < end) {
    const RowBlock block = plan.tiling.block(plan.geometry, begin, end);
    assert((block.rows.count + 1) * plan.row_pitch <= std::ssize(scratch));
    const RowTile<Op> tile(plan, block, buffers, scratch);
    tile.reduce_rows(buffers);
    for (i64 row = 0; row < block.rows.count; ++row) tile.reduce_columns(row);
    begin += block.rows.count;
  }
}

struct Tasks {
  static constexpr Packing kPacking = Packing::ordered;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static constexpr bool kTakes = Op::kParts == 1;

  template <class Op>
  static ShareTask<RowPlan>* general(const RowPlan& /*plan*/) {
    return reduce_tiles<Op>;
  }
};

template <class Op>
std::vector<std::byte> factors_in_lanes(const Geometry& g) {
  std::vector<std::byte> bytes((g.output_row + Op::kLanes) * sizeof(typename Op::Lane));
  auto* factors = reinterpret_cast<typename Op::Lane*>(bytes.data());
  std::fill_n(factors + g.output_row, Op::kLanes, 1);
  for (i64 x = 0; x < g.width.out; ++x) {
    std::fill_n(factors + x * g.channels, g.channels,
                hn::GetLane(Op::factor(g.column_divisor(g.width.taps(x)))));
  }
  return bytes;
}

bool is_flat(const WalkedAxis& width) {
  // Padding that dwarfs the input must not be paid for.
  return !width.adaptive && width.stride == 1 && width.span() <= 2 * width.in + 2;
}

// How many output pixels have their inputs in a scratch row of `kib`.
i64 tile_pixels(const Geometry& geometry, const Arithmetic& arithmetic, i64 kib) {
  const WalkedAxis& width = geometry.width;
  const i64 capacity = (kib << 10) / arithmetic.lane_bytes / geometry.channels;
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

std::optional<Arithmetic> arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  // The lanes decide the groups, and those how long the sum is.
  const std::optional<Arithmetic> if_short = arithmetic_in<Tasks>(demands_of(problem, {}));
  const i64 taps = geometry.width.max_taps();
  if (!if_short || taps > kScratchBytes) return std::nullopt;
  const i64 group = best_group(geometry, lanes_of(*if_short));
  const i64 chain = column_chain(geometry, problem.dtype) + group + taps / group + taps % group;
  return arithmetic_in<Tasks>(demands_of(problem, {.chain = chain}));
}

Effort effort_of(const Geometry& geometry, i64 lanes) {
  constexpr double kCyclesPerScratchStore = 4;
  constexpr double kCyclesPerScratchLoad = 1.2;
  constexpr double kCyclesPerRow = 70;
  constexpr double kCyclesPerRun = 20;
  const WalkedAxis& width = geometry.width;
  const bool flat = is_flat(width);
  const double rows = real(geometry.output_rows());
  const double columns = rows * vectors_for(geometry.input_row, lanes);
  const double loads =
      columns * taps_per_window(geometry.height, 8) * real(geometry.depth.max_taps());
  const double reloads = rows * loads_per_row(geometry, lanes, best_group(geometry, lanes));
  const double outputs = rows * real(output_vectors(geometry, lanes));
  return {.loads = kStraddlingLoad * loads,
          .merges = loads + columns + reloads,
          .stores = outputs,
          .overhead = kCyclesPerScratchStore * columns + kCyclesPerScratchLoad * reloads +
                      rows * (kCyclesPerRow + (flat ? 0 : kCyclesPerRun * real(width.runs())))};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const std::optional<Arithmetic> found = arithmetic_for(problem, geometry);
  if (!found) return std::nullopt;
  const Arithmetic& arithmetic = *found;
  const i64 lanes = lanes_of(arithmetic);
  const WalkedAxis& width = geometry.width;
  if (geometry.channels >= kRowUnroll * lanes || problem.has_empty_window()) return std::nullopt;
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
  const Effort effort = effort_of(geometry, lanes);
  const i64 window_kib = width.max_taps() * geometry.channels * arithmetic.lane_bytes >> 10;
  return WindowOffer{
      {.space = {{tile}},
       .preferred = {{"kib", std::max<i64>(geometry.channels > 2 ? 8 : 4, 4 * window_kib)}}},
      effort.cycles(arithmetic),
      std::max(geometry.output_rows(), width.out),
      Prefetches::from_memory,
      (flat ? geometry.output_row : geometry.channels) % lanes == 0};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry).value();
  const WalkedAxis& width = geometry.width;
  const i64 lanes = lanes_of(arithmetic);
  const i64 kib = settings.at("kib");
  const i64 pixels =
      even_tile(geometry, tile_pixels(geometry, arithmetic, kib), settings.at("threads"));
  const i64 whole_row = is_flat(width) ? width.out + width.span() - 1 : width.in;
  const i64 row_pitch =
      round_up(std::min((kib << 10) / arithmetic.lane_bytes, whole_row * geometry.channels),
               lanes) +
      kSlackVectors * lanes;
  RowPlan plan{{geometry, arithmetic, settings},
               {pixels, kScratchBytes / (row_pitch * arithmetic.lane_bytes) - 1},
               row_pitch,
               best_group(geometry, lanes),
               is_flat(width)};
  if (plan.is_flat && arithmetic.reduction == Reduction::sum && !width.counts_every_tap()) {
    with_reducer<Tasks>(arithmetic,
                        [&]<class Op>() { plan.factors = factors_in_lanes<Op>(geometry); });
  }
  const i64 units = plan.tiling.units(geometry);
  return make_share_kernel<Tasks>(std::move(plan), settings, units);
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
