#pragma once

#include "tuner/config/fields.h"

namespace pooltune {

// What a config's "op" can be.
struct Operator {
  std::string_view name;
  std::vector<std::string_view> keys;  // apart from those that all operators have
  Problem (*read)(const Fields&);
};

std::vector<Operator> window_operators();
std::vector<Operator> sequence_operators();
std::vector<Operator> sampling_operators();
// Other frameworks' spellings of the window operators.
std::vector<Operator> dialect_operators();

// A problem on that tensor, with `axis_of(index, extent)` for each spatial axis.
template <class AxisOf>
WindowProblem window_problem(WindowOp op, DType dtype, const ImageShape& shape,
                             const AxisOf& axis_of) {
  WindowProblem problem{op, dtype, shape.layout, shape.batch, shape.channels, shape.rank()};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    problem.axes[3 - shape.rank() + axis] = axis_of(axis, shape.spatial[axis]);
  }
  return problem;
}

}  // namespace pooltune
