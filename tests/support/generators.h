#pragma once

#include <rapidcheck.h>

#include "kernels/problem/problem.h"

// Random, valid, non-empty problems. Call these inside a RapidCheck property.
namespace pooltune::testing {

// Both bounds are included, at every size of the property.
i64 pick_between(i64 low, i64 high);

template <class Value>
Value pick(std::initializer_list<Value> values) {
  return values.begin()[pick_between(0, static_cast<i64>(values.size()) - 1)];
}

// `max_elements` roughly bounds the input tensor.
WindowProblem pick_window_problem(i64 max_elements = 20000);
SequenceProblem pick_sequence_problem(i64 max_elements = 20000);
BilinearProblem pick_bilinear_problem();
RoiAlignProblem pick_roi_align_problem();
Problem pick_problem(i64 max_elements = 20000);

}  // namespace pooltune::testing
