#include "kernels/cpu/window/prefetcher.h"

#include <numeric>

namespace pooltune::cpu {
namespace {

// What is fetched this early still waits in the second-level cache.
constexpr i64 kLongestLead = 96 << 10;

i64 step_of(const WalkedAxis& axis) {
  return axis.adaptive ? ceil_div(axis.in, axis.out) : axis.window_step;
}

// The positions from a window's first tap to its last.
i64 extent_of(const WalkedAxis& axis) { return (axis.max_taps() - 1) * axis.tap_step + 1; }

// Whether a quarter of the positions, or more, may be in no window.
bool has_gaps(const WalkedAxis& axis) {
  const i64 taps =
      axis.dilation == 1
          ? axis.max_taps()
          : std::min(axis.max_taps(), step_of(axis) / std::gcd(step_of(axis), axis.dilation));
  return 4 * taps <= 3 * step_of(axis) && axis.in > 1;
}

}  // namespace

Lookahead::Lookahead(const WindowPlan& plan, i64 steps, i64 tile)
    : element(size_of(plan.arithmetic.dtype)), input_size(plan.geometry.input_size * element) {
  const Geometry& g = plan.geometry;
  const auto is_skipped = [](const WalkedAxis& axis, i64 bytes) {
    return bytes >= 256 && has_gaps(axis);
  };
  // A stream would also fetch the wide pixels between windows.
  if (plan.streaming.ahead == 0 || is_skipped(g.width, g.channels * element)) return;
  const i64 ahead = plan.streaming.ahead * element;
  const i64 row = g.input_row * element;
  const i64 line = step_of(g.height) * row;
  layer = g.height.in * row;
  const i64 last_row = (extent_of(g.height) - 1) * row;
  const i64 width = extent_of(g.width) * g.channels * element;
  const double per_line = static_cast<double>(input_size) / static_cast<double>(g.output_rows());
  const i64 reach =
      (extent_of(g.depth) - 1) * layer + last_row + width +
      static_cast<i64>(per_line * static_cast<double>(std::min(tile, g.output_rows())));
  if (reach <= kLongestLead && !is_skipped(g.depth, layer) && !is_skipped(g.height, row)) {
    per_output = per_line / static_cast<double>(g.output_row);
    per_step = ceil_div(static_cast<i64>(per_line), steps);
    lead = reach + ahead;
  } else if (g.depth.in > 1) {
    streams = std::min(g.depth.max_taps(), step_of(g.depth));
    pitch = g.depth.tap_step * layer;
    per_step = ceil_div(line, steps);
    lead_in_layer = last_row + width + tile * line + ahead / streams;
    lead = (g.depth.max_taps() - streams) * pitch + lead_in_layer;
    gap = (step_of(g.depth) - 1) * layer;
  } else {
    streams = std::min(g.height.max_taps(), step_of(g.height));
    pitch = g.height.tap_step * row;
    per_step = ceil_div(row, steps);
    // A short row has no room to run ahead in, so the same place of a later line is fetched.
    const i64 distance = std::max<i64>(ahead / streams, 1 << 10);
    const i64 later =
        row < 4 * distance ? (ceil_div(distance, row) + tile) * line : width + distance;
    lead = last_row - (streams - 1) * pitch + later;
  }
}

}  // namespace pooltune::cpu
