#pragma once

#include <array>

#include "kernels/problem/axis.h"
#include "kernels/problem/tensor.h"

namespace pooltune {

enum class WindowOp { max, average, lp };
enum class Rounding { half_even, half_away };
enum class IndexKind { none, plane, window, tensor, tensor_column_major };

// max_pool, avg_pool or lp_pool. A member that the operator does not use keeps its default, so
// that equal problems compare equal.
struct WindowProblem {
  WindowOp op = WindowOp::max;
  DType dtype = DType::f32;
  Layout layout = Layout::channels_first;
  i64 batch = 1;
  i64 channels = 1;
  int rank = 2;
  std::array<Axis, 3> axes{};  // d, h, w; the first 3 − rank have extent 1
  i64 divisor = 0;             // of an average; 0 counts taps
  Rounding rounding = Rounding::half_even;
  double p = 2;
  IndexKind indices = IndexKind::none;
  DType index_dtype = DType::i64;

  i64 input_plane() const { return axes[0].in * axes[1].in * axes[2].in; }
  i64 output_plane() const { return axes[0].out * axes[1].out * axes[2].out; }
  // No window has more taps inside the input.
  i64 max_taps() const { return axes[0].max_taps() * axes[1].max_taps() * axes[2].max_taps(); }
  bool has_empty_window() const;
  // How many different indices there can be. A double, since kernels can multiply past 2^63.
  double index_range() const;

  bool operator==(const WindowProblem&) const = default;
};

}  // namespace pooltune
