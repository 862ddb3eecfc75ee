#pragma once

#include "tuner/check/verdict.h"
#include "tuner/database/shelf.h"
#include "tuner/jobs/campaign.h"

namespace pooltune {

struct CheckOptions {
  double threshold = 0.1;
  double budget = 0;  // seconds per problem; 0 for no limit
  Ending on_noise = Ending::no_answer;
};

// What both kinds of `check` share.
class CheckJob : public Job {
 public:
  // Long enough for a steady median, and short enough for the machine not to drift within a pair.
  static constexpr double kSampleSeconds = 4e-3;

  explicit CheckJob(CheckOptions options) : options_(options) {}

 protected:
  const CheckOptions& options() const { return options_; }
  bool is_out_of_time(const Stopwatch& clock) const {
    return options_.budget > 0 && clock.seconds() > options_.budget;
  }

  // `wanted` if the catalog has it. Else the winner of a brief search, and a note in the result.
  static Choice replay_or_tune(const Choice& wanted, Device& device, const Catalog& catalog,
                               std::string_view side, Result& result);
  // Checks the chosen schedule and, with `also_others`, a spread of a plugin's space. Gives whether
  // all are right; if not, the result is concluded.
  static bool verify(Result& result, const Task& task, const Catalog& catalog, const Choice& choice,
                     bool also_others);
  // One sample from a fresh process, since each has its own luck with memory and cores.
  static Outcome sample_afresh(Device& device, const Schedule& schedule,
                               CoreOrder order = CoreOrder::forward);

  // Each gives the result its verdict and its ending.
  static Result conclude(Result result, Verdict verdict, const std::string& note = "");
  static Result conclude_failure(Result result, const Schedule& schedule, const Outcome& outcome);
  // The times were taken, but could not decide. Only this is what --on-inconclusive can forgive.
  Result conclude_noise(Result result, const std::string& note) const;
  // The two sides could not be compared, and no second try would change that.
  Result conclude_uncompared(Result result, const std::string& note) const;
  // For a plugin that now does less than it did.
  static Result conclude_declined(Result result);
  static bool newly_drops_nan(const Task& task, bool did_drop);
  static Result conclude_dropping_nan(Result result);

 private:
  CheckOptions options_;
};

}  // namespace pooltune
