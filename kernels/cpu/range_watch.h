#pragma once

#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// A sum can leave its lanes' range although its result would fit: the mean of 3e38 and 3e38, or the
// norm of 3e-170 and 4e-170. The hardware flags that for nothing. So this watches the flags while
// the kernel works, and only if one was raised computes the outputs that may have suffered again,
// with the reference's plain loops. A kernel that cannot leave the range comes back as it is.
std::unique_ptr<Kernel> with_range_watch(std::unique_ptr<Kernel> kernel, const Problem& problem,
                                         i64 threads);

}  // namespace pooltune::cpu
