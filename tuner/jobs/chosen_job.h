#pragma once

#include "tuner/database/shelf.h"
#include "tuner/jobs/campaign.h"

namespace pooltune {

// A job on one schedule per problem: the one that the user gave, or else the stored one or its
// fallback.
class ChosenJob : public Job {
 public:
  // `given` is empty, or a schedule's text, which may leave parameters out.
  ChosenJob(Shelf& shelf, const std::string& given);

  std::string given_family() const { return given_ ? given_->family : ""; }

  bool is_about_plugin(const Device& device) const override;
  void validate(const Task& task) override;
  Choice choose(const Task& task, const Catalog& catalog) const;

 protected:
  // A result with the choice in it.
  Result result_for(const Task& task, const Choice& choice) const;
  Shelf& shelf() const { return shelf_; }

 private:
  Shelf& shelf_;
  std::optional<Schedule> given_;
};

// A schedule that the device will not even prepare is no finding about the schedule.
Ending ending_of(const Outcome& outcome);

}  // namespace pooltune
