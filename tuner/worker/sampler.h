#pragma once

#include "tuner/results/trial.h"
#include "tuner/verify/spot_check.h"
#include "tuner/verify/workbench.h"

namespace pooltune {

// How far the calls that are timed are checked.
struct Scrutiny {
  bool values = true;  // the floor has none
  bool indices = true;
  bool inputs = true;  // that they are unchanged, which takes about as long as two calls
};

// Times kernels on a workbench's random data. Every time that pooltune prints comes from here.
class Sampler {
 public:
  // With `cold`, calls rotate through more copies of the tensors than the last cache holds.
  Sampler(Backend& backend, Workbench& workbench, const Problem& problem, bool cold);

  // The device memory that a Sampler adds to its workbench's.
  static double bytes_for(const DeviceInfo& device, const Problem& problem, bool cold);

  // The median seconds per call, over about `duration` seconds of calls after a warm-up, unless a
  // call was wrong. A kernel whose first calls take over `cutoff` seconds each is not timed
  // further.
  Outcome sample(const Kernel& kernel, double duration, double cutoff, Scrutiny scrutiny);

 private:
  class Run;

  Backend& backend_;
  Workbench& workbench_;
  SpotCheck spot_check_;
  DeviceMemory copies_;
  std::vector<Buffers> rotation_;
  i64 next_ = 0;
};

}  // namespace pooltune
