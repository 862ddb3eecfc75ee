#pragma once

#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// Runs tasks on the launch's pool, each under a KernelFloatState of its own. The range flags that
// they raise are raised on the calling thread.
void run_on_pool(const Launch& launch, int tasks, ThreadPool::Task task, const void* context);

// Calls `task(index)` for each index below `tasks`, on the launch's pool.
template <class Task>
void parallel_for(const Launch& launch, i64 tasks, const Task& task) {
  if (tasks == 1) return task(0);
  run_on_pool(
      launch, static_cast<int>(tasks),
      [](const void* context, int index) { (*static_cast<const Task*>(context))(index); }, &task);
}

// The "threads" parameter: 1, 2, 3, 4, 6, 8, 12 and so on up to the limit, but no more than there
// are `units` of work to share.
Parameter threads_parameter(const Limits& limits, i64 units);

// A fork and join takes one or two microseconds.
inline constexpr double kForkCycles = 5500;

// As many threads as will each have enough of the work to pay for waking them.
i64 threads_for_cycles(const Limits& limits, double cycles);

// The same for work that is bound by the bytes it reads.
i64 preferred_threads(const Limits& limits, double bytes);

}  // namespace pooltune::cpu
