#include "tuner/search/search.h"

#include <algorithm>

#include "tuner/measure/in_turn.h"

namespace pooltune {
namespace {

constexpr double kFinalSampleSeconds = 800e-6;

// After so many rounds, finalists that are this much slower than the best are dropped.
struct Heat {
  int rounds;
  double margin;
};
constexpr std::array kHeats{Heat{2, 1.15}, Heat{3, 1.05}, Heat{6, 1}};

}  // namespace

double Search::seconds_left() const {
  return options_.budget > 0 ? options_.budget - clock_.seconds() : Explorer::kNever;
}

// What is left once the winner's remaining checks, and the measurement that is stored, are set
// aside.
double Search::seconds_to_spare() const {
  const double checks = static_cast<double>(kDatasets.size() + 1) * explorer_.check_seconds();
  return seconds_left() - checks - 0.2 * options_.budget;
}

std::vector<Schedule> Search::rank_finalists() {
  constexpr double kMargin = 1.35;
  const size_t most = options_.strategy == Strategy::exhaustive ? 8 : 5;
  std::vector<const Trial*> ranked;
  for (const Trial& trial : explorer_.trials()) {
    if (trial.outcome.ok() && trial.outcome.seconds <= kMargin * explorer_.best_seconds())
      ranked.push_back(&trial);
  }
  std::sort(ranked.begin(), ranked.end(),
            [](const Trial* a, const Trial* b) { return a->outcome.seconds < b->outcome.seconds; });
  std::vector<Contender> field;
  for (const Trial* trial : std::span(ranked).first(std::min(most, ranked.size())))
    field.push_back({trial->schedule});

  // The first `running` are still in the race, and each heat leaves them in order.
  size_t running = field.size();
  for (const Heat& heat : kHeats) {
    for (int round = 0; round < heat.rounds && running > 1 && seconds_to_spare() > 0; ++round) {
      time_in_turn(lab_, std::span(field).first(running), round, kFinalSampleSeconds);
    }
    const auto seconds = [](const Contender& contender) {
      return contender.is_timed() ? contender.seconds() : Explorer::kNever;
    };
    std::stable_sort(field.begin(), field.begin() + static_cast<i64>(running),
                     [&](const auto& a, const auto& b) { return seconds(a) < seconds(b); });
    while (running > 1 && seconds(field[running - 1]) > heat.margin * seconds(field[0])) --running;
  }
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
