#pragma once

#include "tuner/jobs/chosen_job.h"

namespace pooltune {

class BenchJob : public ChosenJob {
 public:
  static constexpr double kDefaultSeconds = 0.03;

  // Each contender is timed for about `seconds` in all.
  BenchJob(Shelf& shelf, const std::string& given, double seconds)
      : ChosenJob(shelf, given), seconds_(seconds) {}

  Result run(const Task& task, const Catalog& catalog) override;

 private:
  double seconds_;
};

}  // namespace pooltune
