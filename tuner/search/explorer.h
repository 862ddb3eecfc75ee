#pragma once

#include <functional>
#include <map>

#include "tuner/base/stopwatch.h"
#include "tuner/measure/lab.h"
#include "tuner/results/trial.h"

namespace pooltune {

// The first stage of a search: one short sample for each schedule that a strategy asks about.
class Explorer {
 public:
  static constexpr double kNever = 1e30;

  // `trials` are those of an interrupted search; `save` is given all about once a second.
  Explorer(Lab& lab, std::vector<Trial> trials,
           std::function<void(const std::vector<Trial>&)> save);

  // Seconds per call, or kNever if it failed. A schedule is timed once. One that takes the lead is
  // checked at once, so that a fast but wrong kernel cannot hide the right ones.
  double time(const Schedule& schedule);
  bool has_tried(const Schedule& schedule) const { return places_.contains(schedule.text()); }
  void precompile(std::span<const Schedule> schedules);

  // Null if nothing has worked.
  const Trial* leader() const;
  double best_seconds() const;
  const std::vector<Trial>& trials() const { return trials_; }
  Trial& trial_of(const Schedule& schedule) { return trials_[places_.at(schedule.text())]; }
  // How long the slowest check on one dataset took.
  double check_seconds() const { return check_seconds_; }

 private:
  Lab& lab_;
  std::vector<Trial> trials_;
  std::map<std::string, size_t> places_;
  std::function<void(const std::vector<Trial>&)> save_;
  Stopwatch since_save_;
  double check_seconds_ = 0;
};

}  // namespace pooltune
