#include "kernels/cpu/parallel.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "kernels/base/float_state.h"
#include "kernels/cpu/openmp_pool.h"

namespace pooltune::cpu {

void run_on_pool(const Launch& launch, int tasks, ThreadPool::Task task, const void* context) {
  struct Shared {
    ThreadPool::Task task;
    const void* context;
    mutable std::atomic<bool> overflow;
    mutable std::atomic<bool> underflow;
  };
  const Shared shared{task, context, false, false};
  const auto run_task = [](const void* opaque, int index) {
    const auto& own = *static_cast<const Shared*>(opaque);
    const KernelFloatState state;
    own.task(own.context, index);
    const RangeFlags flags = KernelFloatState::raised();
    if (flags.overflow) own.overflow = true;
    if (flags.underflow) own.underflow = true;
  };
  (launch.pool != nullptr ? *launch.pool : openmp_pool()).run(tasks, run_task, &shared);
  if (shared.overflow || shared.underflow)
    KernelFloatState::raise({shared.overflow, shared.underflow});
}

Parameter threads_parameter(const Limits& limits, i64 units) {
  const i64 most = std::clamp<i64>(units, 1, limits.threads);
  Parameter threads{"threads", {}};
  for (i64 count = 1; count < most;
       count += std::max<i64>(static_cast<i64>(std::bit_floor<u64>(count) / 2), 1)) {
    threads.values.push_back(count);
  }
  threads.values.push_back(most);
  return threads;
}

i64 threads_for_cycles(const Limits& limits, double cycles) {
  return static_cast<i64>(std::clamp<double>(cycles / kForkCycles, 1, limits.threads));
}

i64 preferred_threads(const Limits& limits, double bytes) {
  constexpr double kBytesPerCycle = 32;  // from the second-level cache
  return threads_for_cycles(limits, bytes / kBytesPerCycle);
}

}  // namespace pooltune::cpu
