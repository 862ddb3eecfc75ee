#pragma once

#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// Families give plane offsets where a problem asks for indices into the whole tensor. This adds the
// pass that converts them; any other kernel comes back as it is.
std::unique_ptr<Kernel> with_tensor_indices(std::unique_ptr<Kernel> kernel,
                                            const WindowProblem& problem, i64 threads);

}  // namespace pooltune::cpu
