#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "kernels/schedule/schedule.h"
#include "tuner/results/trial.h"
#include "tuner/verify/dataset.h"

namespace pooltune {

// Where the schedules of one problem are tried. Searches know no more of a device than this.
class Lab {
 public:
  static constexpr double kNoCutoff = 1e9;

  virtual ~Lab() = default;

  // As Sampler::sample.
  virtual Outcome sample(const Schedule& schedule, double duration, double cutoff) = 0;
  virtual Outcome check(const Schedule& schedule, Dataset dataset) = 0;
  // A hint that these are wanted soon.
  virtual void precompile(std::span<const Schedule> schedules) = 0;

  // Many calls of one kernel, for faults that need many calls or bad luck. `share` scales the time
  // that this may take.
  virtual Outcome check_at_length(const Schedule& /*schedule*/, double /*share*/) { return {}; }

  // On every dataset and then at length, up to the first failure.
  Outcome check_fully(const Schedule& schedule);
};

}  // namespace pooltune
