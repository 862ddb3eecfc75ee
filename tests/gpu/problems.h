#pragma once

#include "kernels/problem/problem.h"

// Short ways to write down the problems of the GPU tests.
namespace pooltune::testing {

// A square image with square windows.
inline WindowProblem square_windows(WindowProblem problem, const AxisSpec& spec) {
  problem.axes = {Axis{}, sliding_axis(spec), sliding_axis(spec)};
  return problem;
}

inline WindowProblem global_windows(WindowProblem problem, i64 height, i64 width) {
  problem.axes = {Axis{}, global_axis(height), global_axis(width)};
  return problem;
}

inline SequenceProblem sequences(SequenceProblem problem, i64 count, i64 longest) {
  problem.offsets = Offsets(UniformLengths{.count = count, .max = longest});
  return problem;
}

inline constexpr AxisSpec kStem{.in = 112, .kernel = 3, .stride = 2, .pad_begin = 1, .pad_end = 1};

}  // namespace pooltune::testing
