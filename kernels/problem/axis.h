#pragma once

#include <algorithm>

#include "kernels/base/arithmetic.h"

namespace pooltune {

// The part of one window that lies inside the input, along one axis.
struct Taps {
  i64 first = 0;    // input position of the first of them; 0 if there is none
  i64 count = 0;    // they are `dilation` apart
  i64 skipped = 0;  // taps of the window before the first
  i64 counted = 0;  // this axis's factor of an average's divisor
};

// One spatial axis, with every padding and rounding mode resolved. Window o has its taps at
// o × stride − pad_begin + t × dilation, or, if adaptive, covers [⌊o·in/out⌋, ⌈(o+1)·in/out⌉).
struct Axis {
  i64 in = 1;
  i64 out = 1;
  i64 kernel = 1;  // if adaptive, no window is longer
  i64 stride = 1;
  i64 dilation = 1;
  i64 pad_begin = 0;
  // An average's divisor counts the taps in [counted_begin, counted_end).
  i64 counted_begin = 0;
  i64 counted_end = 1;
  bool adaptive = false;

  i64 span() const { return (kernel - 1) * dilation + 1; }
  // One past the last tap of the last window.
  i64 reach() const { return adaptive ? in : (out - 1) * stride - pad_begin + span(); }
  // No window has more taps inside the input.
  i64 max_taps() const { return std::min(kernel, ceil_div(in, dilation)); }
  // The windows [interior_begin, interior_end) have all `kernel` taps inside the input.
  i64 interior_begin() const;
  i64 interior_end() const;

  Taps taps(i64 window) const;
  bool has_empty_window() const;
  // One window that holds each input once.
  bool is_global() const;
  // What the divisor counts. Without padding, both hold.
  bool counts_every_tap() const { return counted_begin <= -pad_begin && counted_end >= reach(); }
  bool counts_only_inputs() const { return counted_begin == 0 && counted_end == in; }
  // Copies its input.
  bool is_identity() const { return in == out && kernel == 1 && stride == 1 && pad_begin == 0; }

  bool operator==(const Axis&) const = default;
};

enum class PaddingMode { given, same_upper, same_lower };
enum class CeilMode { floor, ceil, keep };

// Which taps an average's divisor counts.
enum class Counting {
  input,
  padded,
  full,
  begin_mirrored,  // [−begin, in + begin), as Paddle's CPU kernel does
};

// An axis as frameworks describe it.
struct AxisSpec {
  i64 in = 1;
  i64 kernel = 1;
  i64 stride = 1;
  i64 dilation = 1;
  PaddingMode padding = PaddingMode::given;
  i64 pad_begin = 0;
  i64 pad_end = 0;
  CeilMode ceil_mode = CeilMode::floor;
  Counting counting = Counting::input;
};

// Each gives the canonical form, so two spellings of an axis compare equal. `sliding_axis` throws
// InputError if no window fits.
Axis sliding_axis(AxisSpec spec);
Axis global_axis(i64 in);
Axis adaptive_axis(i64 in, i64 out);

}  // namespace pooltune
