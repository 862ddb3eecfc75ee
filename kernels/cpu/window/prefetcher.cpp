#include "kernels/cpu/window/prefetcher.h"

#include <numeric>

namespace pooltune::cpu {
namespace {

// What is fetched this early still waits in the second-level cache.
constexpr i64 kLongestLead = 96 << 10;

i64 step_of(const WalkedAxis& axis) {
  return axis.adaptive ? ceil_div(axis.in, axis.out) : axis.window_step;
}

// The positions from the first tap of some consecutive windows to the last.
i64 extent_of(const WalkedAxis& axis, i64 windows) {
  return std::min(axis.in, (std::min(windows, axis.out) - 1) * step_of(axis) +
                               (axis.max_taps() - 1) * axis.tap_step + 1);
}

// Whether a quarter of the positions, or more, may be in no window.
bool has_gaps(const WalkedAxis& axis) {
  const i64 taps =
      axis.dilation == 1
          ? axis.max_taps()
          : std::min(axis.max_taps(), step_of(axis) / std::gcd(step_of(axis), axis.dilation));
  return 4 * taps <= 3 * step_of(axis) && axis.in > 1;
}

}  // namespace

Lookahead::Lookahead(const WindowPlan& plan, i64 rows, i64 tile)
    : element(size_of(plan.arithmetic.dtype)), input_size(plan.geometry.input_size * element) {
  const Geometry& g = plan.geometry;
  if (plan.streaming.ahead == 0) return;
  const i64 ahead = plan.streaming.ahead * element;
  const i64 row = g.input_row * element;
  layer = g.height.in * row;
  const i64 line_rows = extent_of(g.height, rows);
  const i64 width = extent_of(g.width, 1) * g.channels * element;
  const double per_row = static_cast<double>(input_size) / static_cast<double>(g.output_rows());
  const i64 tile_bytes =
      static_cast<i64>(per_row * static_cast<double>(std::min(tile * rows, g.output_rows())));
  const i64 reach =
      (extent_of(g.depth, 1) - 1) * layer + (line_rows - 1) * row + width + tile_bytes;
  const auto is_skipped = [](const WalkedAxis& axis, i64 pitch) {
    return pitch >= 256 && has_gaps(axis);
  };
  // A lone stream would also fetch the wide pixels between windows.
  if (is_skipped(g.width, g.channels * element)) return;
  if (reach <= kLongestLead && !is_skipped(g.depth, layer) && !is_skipped(g.height, row)) {
    per_output = per_row / static_cast<double>(g.output_row);
    per_line = static_cast<i64>(per_row * static_cast<double>(std::min(rows, g.height.out)));
    lead = reach + ahead;
  } else if (g.depth.in > 1) {
    streams = std::min(g.depth.max_taps(), step_of(g.depth));
    pitch = g.depth.tap_step * layer;
    per_line = std::min(rows * step_of(g.height), g.height.in) * row;
    lead_in_layer = (line_rows - 1) * row + width + tile * per_line + ahead / streams;
    lead = (g.depth.max_taps() - streams) * pitch + lead_in_layer;
    gap = (step_of(g.depth) - 1) * layer;
  } else {
    streams =
        std::min((rows - 1) * step_of(g.height) + g.height.max_taps(), rows * step_of(g.height));
    pitch = g.height.tap_step * row;
    per_line = row;
    // Along a short row there is no room to run ahead, so the same place of a later line is
    // fetched.
    const i64 distance = std::max<i64>(ahead / streams, 1 << 10);
    const i64 later = row < 4 * distance
                          ? (ceil_div(distance, row) + tile) * rows * step_of(g.height) * row
                          : width + distance;
    lead = (line_rows - 1) * row - (streams - 1) * pitch + later;
  }
}

}  // namespace pooltune::cpu
