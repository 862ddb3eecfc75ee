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
  void fill_idle_row(Json& row, Ending ending) const override;

 private:
  std::vector<Schedule> whole_space(const Task& task, const Catalog& catalog) const;

  bool all_;
};

// "ok", "wrong" or "inconclusive".
std::string_view verdict_of(Ending ending);

}  // namespace pooltune
