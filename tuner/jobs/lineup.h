#pragma once

#include "tuner/jobs/campaign.h"
#include "tuner/measure/in_turn.h"
#include "tuner/measure/machine_noise.h"

namespace pooltune {

// Times that are published: schedules of our choice, the floor and the baselines, all taken afresh
// and in turn. The least of a search's many noisy samples would be biased.
class Lineup {
 public:
  // Finds the fastest ways to stream the problem's bytes.
  explicit Lineup(const Task& task);

  // From that first look, and so a little low.
  double rough_floor_seconds() const { return rough_floor_; }

  // Gives its place, for `contender`. A schedule is timed once, however often it is added.
  size_t add(const Schedule& schedule);
  // Adds each of the backend's baselines at its fastest, if it is right.
  void add_baselines();
  void add_baseline(const std::string& name, const Schedule& schedule);

  // Stops sooner, after at least one round, if `seconds_allowed` are up.
  void measure(int rounds, double duration, double seconds_allowed = 1e9);

  const Contender& contender(size_t place) const { return contenders_[place]; }
  // 0 if it could not be measured.
  double floor_us() const;
  // Those of a contender that is timed, with any doubt about them.
  Times times_of(const Contender& timed) const;

 private:
  NeighbourWatch neighbours_;
  const Task& task_;
  Catalog catalog_;
  std::vector<Contender> contenders_;
  size_t floors_ = 0;  // the first so many contenders
  double rough_floor_ = 0;
  std::map<std::string, size_t> baselines_;
};

}  // namespace pooltune
