#pragma once

#include "kernels/problem/problem.h"

namespace pooltune {

// The bytes that any kernel for a problem has to move.
struct Traffic {
  i64 input = 0;  // less than the tensor if windows or samples leave whole cache lines out
  i64 second = 0;
  i64 output = 0;
  i64 indices = 0;

  i64 total() const { return input + second + output + indices; }
};

Traffic traffic_of(const Problem& problem, i64 cache_line);

}  // namespace pooltune
