#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "kernels/schedule/schedule.h"
#include "tuner/verify/dataset.h"

namespace pooltune {

enum class Status {
  ok,
  wrong,  // its results differ from the reference's, or it wrote outside its buffers
  crashed,
  hung,
  refused,  // the device or a library would not prepare it
};

std::string_view name_of(Status status);

// What came of running a schedule.
struct Outcome {
  Status status = Status::ok;
  double seconds = 0;  // per call, if it was timed
  std::string reason;

  bool ok() const { return status == Status::ok; }
};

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

  // On every dataset, up to the first failure.
  Outcome check_fully(const Schedule& schedule);
};

}  // namespace pooltune
