#pragma once

#include "kernels/problem/problem.h"

namespace pooltune {

// The bytes that any kernel for a problem has to move.
struct Traffic {
  // The input's are fewer than it has if windows or samples leave whole cache lines out.
  ByRole<i64> read;
  ByRole<i64> written;

  i64 total() const;
};

Traffic traffic_of(const Problem& problem, i64 cache_line);

}  // namespace pooltune
