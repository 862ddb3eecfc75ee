#pragma once

#include "kernels/gpu/compile_cache.h"
#include "tuner/config/config.h"
#include "tuner/jobs/campaign.h"

namespace pooltune {

// Builds GPU candidates for one architecture, with no device.
class CompileJob {
 public:
  // Throws InputError for an architecture that the compiler does not know, and MachineError if
  // there is no working compiler. `given` is a schedule to build alone, or empty.
  CompileJob(const std::string& arch, const std::string& given);

  std::string compiler() const { return cache_.compiler().identity(); }

  // The default or given one first. Throws InputError if the user's choice leaves none.
  std::vector<Schedule> schedules_of(const NamedProblem& named) const;
  // The result has the default or given schedule, if that compiles, and the resources of all.
  Result run(const NamedProblem& named);

 private:
  gpu::Target target_;
  std::vector<Family> families_;
  std::optional<Schedule> given_;
  gpu::CompileCache cache_;
};

}  // namespace pooltune
