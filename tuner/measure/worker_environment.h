#pragma once

#include <map>
#include <optional>
#include <string>

namespace pooltune {

// What to change in our environment for a worker on the CPU. A variable without a value is removed.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

enum class CoreOrder { forward, backward };

// Gives each of so many threads a core of its own, whatever OpenMP's variables say that would keep
// them on fewer.
EnvironmentChanges openmp_settings(int threads, CoreOrder order);

// Lets the calling thread run where the process could when it started. libgomp pins the first
// thread as it is loaded if OMP_PROC_BIND or OMP_PLACES is set, and a child would inherit that.
void restore_affinity();

}  // namespace pooltune
