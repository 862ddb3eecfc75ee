#pragma once

#include "tuner/check/verdict.h"
#include "tuner/database/shelf.h"
#include "tuner/jobs/campaign.h"

namespace pooltune {

struct CheckOptions {
  double threshold = 0.1;
  double budget = 0;  // seconds per problem; 0 for no limit
  Ending on_inconclusive = Ending::no_answer;
};

// What both kinds of `check` share.
class CheckJob : public Job {
 public:
  // Long enough for a steady median, and short enough for the machine not to drift within a pair.
  static constexpr double kSampleSeconds = 4e-3;

  explicit CheckJob(CheckOptions options) : options_(options) {}

  void fill_idle_row(Json& row, Ending ending) const override;

 protected:
  const CheckOptions& options() const { return options_; }
  bool is_out_of_time(const Stopwatch& clock) const {
    return options_.budget > 0 && clock.seconds() > options_.budget;
  }

  // `wanted` if the catalog has it. Else the winner of a brief search, and a note in the row.
  static Choice replay_or_tune(const Choice& wanted, Device& device, const Catalog& catalog,
                               std::string_view side, Json& row);
  // One sample from a fresh process, since each has its own luck with memory and cores.
  static Outcome sample_afresh(Device& device, const Schedule& schedule);

  static void add_note(Json& row, const std::string& note);
  Result conclude(Json row, Verdict verdict) const;
  Result conclude_failure(Json row, const Schedule& schedule, const Outcome& outcome) const;

 private:
  CheckOptions options_;
};

}  // namespace pooltune
