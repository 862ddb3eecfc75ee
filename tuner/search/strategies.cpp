#include "tuner/search/strategies.h"

#include <algorithm>
#include <array>

namespace pooltune {
namespace {

std::vector<Schedule> shuffled(std::vector<Schedule> schedules) {
  for (size_t i = schedules.size(); i > 1; --i)
    std::swap(schedules[i - 1], schedules[random_bits(0, i) % i]);
  return schedules;
}

// The algorithm matters more than its parameters, so every family gets one try; only those that
// come near the leader are then climbed, a parameter at a time.
class Climb {
 public:
  Climb(const Field& field, const Stopping& stopping, Explorer& explorer)
      : field_(field), stopping_(stopping), explorer_(explorer) {}

  bool run() {
    std::vector<Schedule> starts;
    std::copy_if(field_.hints.begin(), field_.hints.end(), std::back_inserter(starts),
                 [&](const Schedule& hint) { return field_.contains(hint); });
    for (const Field::Entry& entry : field_.entries) {
      // A family that rates itself this much slower is there for what the others cannot do.
      if (entry.offer.cost <= 5 * field_.entries[0].offer.cost) {
        starts.push_back({entry.family, entry.offer.space.nearest(entry.offer.preferred)});
      }
    }
    time_all(starts);
    std::vector<const Field::Entry*> order;
    for (const Field::Entry& entry : field_.entries) order.push_back(&entry);
    std::stable_sort(order.begin(), order.end(), [&](const auto* a, const auto* b) {
      return best_of(*a).seconds < best_of(*b).seconds;
    });
    for (const Field::Entry* entry : order) climb(*entry);
    // If all of those failed, anything that works is worth finding.
    for (const Schedule& schedule : field_.schedules()) {
      if (explorer_.leader() == nullptr) time_all({schedule});
    }
    return !ran_out_;
  }

 private:
  struct Best {
    Settings settings;
    double seconds = Explorer::kNever;
  };

  Best best_of(const Field::Entry& entry) const {
    Best best;
    for (const Trial& trial : explorer_.trials()) {
      if (trial.schedule.family == entry.family && trial.outcome.ok() &&
          trial.outcome.seconds < best.seconds) {
        best = {trial.schedule.settings, trial.outcome.seconds};
      }
    }
    return best;
  }

  bool should_stop() {
    ran_out_ = ran_out_ || stopping_.is_out_of_time();
    return ran_out_ || explorer_.best_seconds() <= stopping_.floor_seconds;
  }

  void time_all(const std::vector<Schedule>& schedules) {
    if (!should_stop()) explorer_.precompile(schedules);
    for (const Schedule& schedule : schedules) {
      if (!explorer_.has_tried(schedule) && !should_stop()) explorer_.time(schedule);
    }
  }

  // The nearest member on each side along each parameter, stepping over those that failed.
  std::vector<Schedule> neighbours(const Field::Entry& entry, const Settings& centre) {
    std::vector<Schedule> found;
    for (const Parameter& parameter : entry.offer.space.parameters) {
      const std::vector<i64>& values = parameter.values;
      const i64 place =
          std::find(values.begin(), values.end(), centre.at(parameter.name)) - values.begin();
      for (const i64 direction : {1, -1}) {
        for (i64 next = place + direction; next >= 0 && next < std::ssize(values);
             next += direction) {
          Schedule moved{entry.family, centre};
          moved.settings[parameter.name] = values[next];
          if (!entry.offer.space.contains(moved.settings)) continue;
          if (explorer_.has_tried(moved) && explorer_.time(moved) == Explorer::kNever) continue;
          found.push_back(std::move(moved));
          break;
        }
      }
    }
    return found;
  }

  void climb(const Field::Entry& entry) {
    constexpr double kWithinReach = 1.5;
    const Trial* leader = explorer_.leader();
    if (leader == nullptr || best_of(entry).seconds > 2 * kWithinReach * leader->outcome.seconds)
      return;
    // The right number of threads depends more on the problem than on the family.
    Settings borrowed = best_of(entry).settings;
    if (leader->schedule.settings.contains("threads"))
      borrowed["threads"] = leader->schedule.settings.at("threads");
    time_all({{entry.family, entry.offer.space.nearest(borrowed)}});
    if (best_of(entry).seconds > kWithinReach * explorer_.best_seconds()) return;
    for (size_t tried = 0; tried != explorer_.trials().size();) {
      tried = explorer_.trials().size();
      time_all(neighbours(entry, best_of(entry).settings));
    }
  }

  const Field& field_;
  const Stopping& stopping_;
  Explorer& explorer_;
  bool ran_out_ = false;
};

}  // namespace

std::vector<Schedule> Field::schedules() const {
  std::vector<Schedule> all;
  for (const Entry& entry : entries) {
    for (Settings& settings : entry.offer.space.enumerate())
      all.push_back({entry.family, std::move(settings)});
  }
  return all;
}

bool Field::contains(const Schedule& schedule) const {
  return std::any_of(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.family == schedule.family && entry.offer.space.contains(schedule.settings);
  });
}

std::vector<Schedule> Field::favourites() const {
  std::vector<Schedule> all;
  for (const Entry& entry : entries)
    all.push_back({entry.family, entry.offer.space.nearest(entry.offer.preferred)});
  return all;
}

bool try_each(std::span<const Schedule> schedules, const Stopping& stopping, Explorer& explorer) {
  constexpr size_t kCompiledTogether = 32;
  for (size_t i = 0; i < schedules.size(); ++i) {
    if (!explorer.has_tried(schedules[i]) && stopping.is_out_of_time()) return false;
    if (i % kCompiledTogether == 0)
      explorer.precompile(schedules.subspan(i, std::min(kCompiledTogether, schedules.size() - i)));
    explorer.time(schedules[i]);
  }
  return true;
}

bool explore(Strategy strategy, const Field& field, const Stopping& stopping, Explorer& explorer) {
  constexpr size_t kRandomTrials = 16;
  if (strategy == Strategy::automatic) return Climb(field, stopping, explorer).run();
  // In a random order, so that a search cut short has seen something of every family.
  std::vector<Schedule> schedules = shuffled(field.schedules());
  if (strategy == Strategy::random && !stopping.has_budget) {
    std::erase_if(schedules, [&](const Schedule& each) {
      return explorer.has_tried(each) && explorer.time(each) == Explorer::kNever;
    });
    schedules.resize(std::min(schedules.size(), kRandomTrials));
  }
  return try_each(schedules, stopping, explorer);
}

}  // namespace pooltune
