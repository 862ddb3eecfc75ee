#pragma once

#include "tuner/search/strategies.h"

namespace pooltune {

struct SearchOptions {
  Strategy strategy = Strategy::automatic;
  double budget = 0;  // seconds; 0 for no limit
};

// Finds the fastest right schedule in a field: a strategy explores it with short samples, the best
// few are timed again in turn, and the winner of those is checked on every dataset.
class Search {
 public:
  // `clock` has been running since work on the problem began.
  Search(Lab& lab, const Field& field, Explorer& explorer, SearchOptions options,
         Stopwatch clock = {})
      : lab_(lab), field_(field), explorer_(explorer), options_(options), clock_(clock) {}

  // Both give nothing if no schedule is right.
  std::optional<Schedule> run(double floor_seconds);
  std::optional<Schedule> run_on(std::span<const Schedule> schedules);

  bool is_finished() const { return finished_; }
  // The part of the budget that is still there.
  double seconds_left() const;

 private:
  std::optional<Schedule> run_with(const std::function<bool(const Stopping&)>& exploration,
                                   double floor_seconds);
  std::vector<Schedule> rank_finalists();
  double seconds_to_spare() const;

  Lab& lab_;
  const Field& field_;
  Explorer& explorer_;
  SearchOptions options_;
  Stopwatch clock_;
  bool finished_ = true;
};

}  // namespace pooltune
