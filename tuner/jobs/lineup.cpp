#include "tuner/jobs/lineup.h"

#include <fmt/core.h>

#include "kernels/problem/traffic.h"
#include "tuner/base/units.h"

namespace pooltune {

namespace {

// A vendor's fallback can take a hundred times as long as the rest of the line-up.
constexpr double kBaselineSeconds = 0.06;

}  // namespace

Lineup::Lineup(const Task& task) : task_(task), catalog_(task.catalog(false)) {
  contenders_ = fastest_of(task.device, catalog_.schedules(Purpose::floor), 2);
  floors_ = contenders_.size();
  if (floors_ > 0) rough_floor_ = contenders_[0].seconds();
  for (Contender& floor : contenders_) floor = {floor.schedule};
}

size_t Lineup::add(const Schedule& schedule) {
  for (size_t place = 0; place < contenders_.size(); ++place) {
    if (contenders_[place].schedule == schedule) return place;
  }
  contenders_.push_back({schedule});
  return contenders_.size() - 1;
}

void Lineup::add_baseline(const std::string& name, const Schedule& schedule) {
  const Outcome outcome = task_.device.check(schedule, Dataset::random);
  if (outcome.ok()) {
    const size_t known = contenders_.size();
    baselines_[name] = add(schedule);
    if (contenders_.size() > known) contenders_.back().allowance = kBaselineSeconds;
  } else {
    task_.say("a baseline is left out: " + describe_failure(schedule, outcome));
  }
}

void Lineup::add_baselines() {
  const std::vector<Schedule> all = catalog_.schedules(Purpose::baseline);
  for (const Catalog::Entry& entry : catalog_.entries()) {
    std::vector<Schedule> variants;
    std::copy_if(all.begin(), all.end(), std::back_inserter(variants),
                 [&](const Schedule& each) { return each.family == entry.family->name; });
    if (variants.empty()) continue;
    const std::vector<Contender> best =
        variants.size() > 1 ? fastest_of(task_.device, variants, 1, 3) : std::vector<Contender>{};
    add_baseline(entry.family->name, best.empty() ? variants[0] : best[0].schedule);
  }
}

void Lineup::measure(int rounds, double duration, double seconds_allowed) {
  const Stopwatch clock;
  for (int round = 0;
       round < rounds && (round == 0 || clock.seconds() * (round + 1) / round < seconds_allowed);
       ++round) {
    time_in_turn(task_.device, contenders_, duration);
  }
}

double Lineup::floor_us() const {
  const Contender* best = fastest(std::span(contenders_).first(floors_));
  return best != nullptr ? to_microseconds(best->seconds()) : 0;
}

Times Lineup::times_of(const Contender& timed) const {
  Times times{.time_us = to_microseconds(timed.seconds()),
              .spread = round_to_digits(timed.spread(), 2),
              .floor_us = floor_us(),
              .bytes = traffic_of(task_.problem(), task_.device.info().cache_line).total()};
  for (const auto& [name, place] : baselines_) {
    if (contenders_[place].is_timed())
      times.baselines[name] = to_microseconds(contenders_[place].seconds());
  }
  if (task_.device.info().is_host && neighbours_.saw_one()) {
    times.doubt = Doubt::busy;
  }
  if (is_far_below_floor(times.time_us, std::min(times.floor_us, rough_floor_ * 1e6)))
    times.doubt = Doubt::below_floor;
  return times;
}

}  // namespace pooltune
