#pragma once

#include "kernels/problem/window.h"

namespace pooltune::cpu {

// Consecutive windows along one axis that differ only in where they begin.
struct Run {
  i64 length = 1;
  Taps taps;  // of the first; each next one begins `stride` later
};

// An axis with its interior worked out, since that takes divisions.
struct WalkedAxis : Axis {
  WalkedAxis() = default;
  explicit WalkedAxis(const Axis& axis)
      : Axis(axis),
        inner_begin(axis.interior_begin()),
        inner_end(axis.interior_end()),
        tap_step(std::min(axis.dilation, axis.in)),
        window_step(std::min(axis.stride, axis.in)) {}

  // The run that starts at `window` and stops at `end` or sooner.
  Run run(i64 window, i64 end) const {
    if (window < inner_begin || window >= inner_end) return {1, taps(window)};
    return {std::min(inner_end, end) - window, {window * stride - pad_begin, kernel, 0, kernel}};
  }

  i64 runs() const { return out - std::max<i64>(inner_end - inner_begin - 1, 0); }

  i64 inner_begin = 0;
  i64 inner_end = 1;
  // Dilation and stride, as steps within the input. Longer ones are never taken there, and could
  // overflow when multiplied by a pitch.
  i64 tap_step = 1;
  i64 window_step = 1;
};

// docs/cpu-kernels.md defines the words: narrow and wide pixels, line, band, room and spill.
//
// A window problem as [slices, depth, height, width, channels], which covers both layouts: a
// channels-first tensor has a slice per plane, and one channel. Axes that are not pooled, or pooled
// whole, are folded into their neighbours, so that rows and windows are as long as they can be.
struct Geometry {
  explicit Geometry(const WindowProblem& problem);

  i64 slices = 1;
  WalkedAxis depth;
  WalkedAxis height;
  WalkedAxis width;
  i64 channels = 1;

  // In elements.
  i64 input_row = 0;
  i64 input_slice = 0;
  i64 input_size = 0;
  i64 output_row = 0;
  i64 output_slice = 0;

  i64 divisor = 0;
  bool counts_taps = false;  // indices number the taps of a window, not the cells of a plane

  i64 output_rows() const { return slices * depth.out * height.out; }
  i64 row_taps() const { return depth.max_taps() * height.max_taps(); }
  i64 taps() const { return row_taps() * width.max_taps(); }

  // A window's width's share of its divisor.
  double column_divisor(const Taps& column) const {
    return divisor != 0 ? 1 : static_cast<double>(std::max<i64>(column.counted, 1));
  }

  // A tap's index is its row's number × row_weight + first_index + tap × index_step.
  i64 row_weight(const Taps& column) const {
    return !counts_taps ? width.in : (width.adaptive ? column.count : width.kernel);
  }
  i64 first_index(const Taps& column) const { return counts_taps ? column.skipped : column.first; }
  i64 index_step() const { return counts_taps ? 1 : width.tap_step; }
  // From one window of a run to the next.
  i64 index_advance() const { return counts_taps ? 0 : width.window_step; }
};

}  // namespace pooltune::cpu
