#include "kernels/cpu/parallel.h"

#include <algorithm>
#include <bit>

namespace pooltune::cpu {
namespace {

class OpenMpPool : public ThreadPool {
 public:
  void run(int tasks, Task task, const void* context) const override {
    // A static schedule gives a thread the same share, and so warm caches, on every call.
#pragma omp parallel for schedule(static) num_threads(tasks)
    for (int index = 0; index < tasks; ++index) task(context, index);
  }
};

}  // namespace

const ThreadPool& openmp_pool() {
  static const OpenMpPool kPool;
  return kPool;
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
