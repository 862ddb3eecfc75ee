#pragma once

#include "tuner/jobs/chosen_job.h"

namespace pooltune {

class VerifyJob : public ChosenJob {
 public:
  // With `all`, every schedule of the space is checked as well.
  VerifyJob(Shelf& shelf, const std::string& given, bool all)
      : ChosenJob(shelf, given), all_(all) {}

  void validate(const Task& task) override;
  Result run(const Task& task, const Catalog& catalog) override;

 private:
  std::vector<Schedule> whole_space(const Task& task, const Catalog& catalog) const;

  bool all_;
};

// Checks each schedule on every dataset and at length, and gives those that fail. Each but the
// first gets `share` of the usual time for the latter.
std::vector<Trial> failures_among(Device& device, std::span<const Schedule> schedules,
                                  double share);

// Puts them, and a reason that names the first, into the result.
void report_failures(Result& result, std::vector<Trial> failures);

}  // namespace pooltune
