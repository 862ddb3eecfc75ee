#pragma once

#include "kernels/schedule/family.h"

namespace pooltune::testing {

// Runs a CPU kernel with every tensor against an unmapped page, once at each end, so that a read or
// write outside them crashes. The tensors then also have only their elements' alignment.
void run_between_fences(const Problem& problem, const Kernel& kernel);

}  // namespace pooltune::testing
