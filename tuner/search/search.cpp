#include "tuner/search/search.h"

#include <algorithm>

#include "tuner/search/finals.h"

namespace pooltune {

double Search::seconds_left() const {
  return options_.budget > 0 ? options_.budget - clock_.seconds() : Explorer::kNever;
}

// What is left once the winner's remaining checks, and the measurement that is stored, are set
// aside.
double Search::seconds_to_spare() const {
  // The datasets of uniform windows take little time.
  constexpr double kChecksToCome = 6;
  const double checks = kChecksToCome * explorer_.check_seconds();
  return seconds_left() - checks - 0.2 * options_.budget;
}

std::vector<Schedule> Search::rank_finalists() {
  const size_t most = options_.strategy == Strategy::exhaustive ? 8 : 5;
  const std::vector<Contender> field =
      hold_finals(lab_, explorer_.trials(), most, [&] { return seconds_to_spare() > 0; });
  std::vector<Schedule> order;
  for (const Contender& contender : field) {
    Trial& trial = explorer_.trial_of(contender.schedule);
    trial.is_finalist = true;
    if (contender.is_timed()) trial.outcome.seconds = contender.seconds();
    if (contender.failure.ok()) {
      order.push_back(contender.schedule);
    } else {
      trial.outcome = contender.failure;
    }
  }
  return order;
}

std::optional<Schedule> Search::run_with(const std::function<bool(const Stopping&)>& exploration,
                                         double floor_seconds) {
  // However short the budget, a search goes on until something works.
  const Stopping stopping{
      [&] { return explorer_.leader() != nullptr && seconds_to_spare() < 0.15 * options_.budget; },
      floor_seconds, options_.budget > 0};
  while (true) {
    const size_t tried = explorer_.trials().size();
    finished_ = exploration(stopping);
    if (explorer_.leader() == nullptr && explorer_.trials().size() == tried) return std::nullopt;
    const std::vector<Schedule> finalists = rank_finalists();
    if (finalists.empty()) continue;
    Outcome outcome = lab_.check_fully(finalists[0]);
    if (outcome.ok()) return finalists[0];
    // The exploration may have passed over others because of this one, so it gets another turn.
    explorer_.trial_of(finalists[0]).outcome = std::move(outcome);
  }
}

std::optional<Schedule> Search::run(double floor_seconds) {
  return run_with(
      [&](const Stopping& stopping) {
        return explore(options_.strategy, field_, stopping, explorer_);
      },
      floor_seconds);
}

std::optional<Schedule> Search::run_on(std::span<const Schedule> schedules) {
  return run_with(
      [&](const Stopping& stopping) { return try_each(schedules, stopping, explorer_); }, 0);
}

}  // namespace pooltune
