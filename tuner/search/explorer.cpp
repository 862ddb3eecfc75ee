#include "tuner/search/explorer.h"

#include <algorithm>

namespace pooltune {
namespace {

constexpr double kSampleSeconds = 400e-6;
// No noise makes a kernel this much slower than the leader look like it.
constexpr double kHopeless = 3;

}  // namespace

Explorer::Explorer(Lab& lab, std::vector<Trial> trials,
                   std::function<void(const std::vector<Trial>&)> save)
    : lab_(lab), trials_(std::move(trials)), save_(std::move(save)) {
  for (size_t i = 0; i < trials_.size(); ++i) places_[trials_[i].schedule.text()] = i;
}

double Explorer::time(const Schedule& schedule) {
  if (!has_tried(schedule)) {
    const double best = best_seconds();
    Outcome outcome =
        lab_.sample(schedule, kSampleSeconds, std::min(kHopeless * best, Lab::kNoCutoff));
    if (outcome.ok() && outcome.seconds < best) {
      const Stopwatch checking;
      if (Outcome checked = lab_.check(schedule, Dataset::random); !checked.ok()) {
        outcome = std::move(checked);
      } else {
        check_seconds_ = std::max(check_seconds_, checking.seconds());
      }
    }
    places_[schedule.text()] = trials_.size();
    trials_.push_back({schedule, std::move(outcome)});
    if (save_ && since_save_.seconds() > 1) {
      save_(trials_);
      since_save_ = {};
    }
  }
  const Outcome& outcome = trial_of(schedule).outcome;
  return outcome.ok() ? outcome.seconds : kNever;
}

void Explorer::precompile(std::span<const Schedule> schedules) {
  std::vector<Schedule> untried;
  std::copy_if(schedules.begin(), schedules.end(), std::back_inserter(untried),
               [&](const Schedule& schedule) { return !has_tried(schedule); });
  if (untried.size() > 1) lab_.precompile(untried);
}

const Trial* Explorer::leader() const {
  const Trial* best = nullptr;
  for (const Trial& trial : trials_) {
    if (trial.outcome.ok() && (best == nullptr || trial.outcome.seconds < best->outcome.seconds))
      best = &trial;
  }
  return best;
}

double Explorer::best_seconds() const {
  const Trial* best = leader();
  return best != nullptr ? best->outcome.seconds : kNever;
}

}  // namespace pooltune
