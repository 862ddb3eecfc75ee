#pragma once

#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// How many threads the calling thread's host gives OpenMP: what it has set, or else the usable
// cores. It is 1 in a forked child's first thread if the parent had threads, since libgomp would
// wait for those for ever.
int openmp_threads();

// Runs tasks on that many threads.
const ThreadPool& openmp_pool();

}  // namespace pooltune::cpu
