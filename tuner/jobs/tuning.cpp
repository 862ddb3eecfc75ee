#include "tuner/jobs/tuning.h"

#include <fmt/core.h>
#include <algorithm>

#include "tuner/base/units.h"
#include "tuner/results/succession.h"

namespace pooltune {
namespace {

constexpr int kStoredRounds = 7;
constexpr double kStoredSampleSeconds = 1e-3;
// After a change of kernels, a winner this much further from the floor is searched for again.
constexpr double kFellBehind = 1.1;

}  // namespace

Tuning::Tuning(const Task& task, const Catalog& catalog, Field field, Record draft, Shelf& shelf,
               SearchOptions options, Past past)
    : task_(task),
      catalog_(catalog),
      field_(std::move(field)),
      record_(std::move(draft)),
      shelf_(shelf),
      options_(options),
      past_(past),
      lineup_(task),
      explorer_(task.device, resumed_trials(),
                [this](const std::vector<Trial>& trials) {
                  record_.trials = trials;
                  shelf_.database().save_progress(record_);
                }),
      resumed_(explorer_.trials().size()),
      search_(task.device, field_, explorer_, options, clock_) {
  const Scope& scope = record_.subject.scope;
  const Choice hint =
      shelf.choose(scope, task.problem(), task.device.families(!scope.plugin.empty()));
  if (hint.source != Source::untuned) field_.hints.push_back(hint.schedule);
}

Result Tuning::run() {
  // With a budget, the time is for the search; `bench` gives the baselines.
  if (options_.budget == 0) lineup_.add_baselines();
  std::optional<Schedule> winner =
      past_.outdated != nullptr ? refresh(*past_.outdated) : std::nullopt;
  if (winner) record_.search.strategy = past_.outdated->search.strategy;
  const Contender* best = nullptr;
  for (; best == nullptr; winner.reset()) {
    if (!winner) winner = search_.run(lineup_.rough_floor_seconds());
    if (!winner) break;
    best = measure(*winner);
  }
  std::vector<Trial> rejected = report_rejections();
  Result result = best != nullptr ? store(*best) : failure();
  result.trials_run = static_cast<i64>(explorer_.trials().size() - resumed_);
  result.tuning_s = round_to_digits(clock_.seconds(), 3);
  result.rejected = std::move(rejected);
  return result;
}

std::vector<Trial> Tuning::resumed_trials() const {
  std::vector<Trial> trials = shelf_.database().saved_trials(record_);
  std::erase_if(trials, [&](const Trial& trial) { return !field_.contains(trial.schedule); });
  return trials;
}

// The best of the old finalists, unless it fell behind the floor or a family's own choice.
std::optional<Schedule> Tuning::refresh(const Record& outdated) {
  std::vector<Schedule> old{Schedule::parse(outdated.schedule)};
  if (!field_.contains(old[0])) return std::nullopt;
  for (const Trial& trial : outdated.trials) {
    if (trial.is_finalist && field_.contains(trial.schedule)) old.push_back(trial.schedule);
  }
  std::vector<Schedule> all = field_.favourites();
  all.insert(all.begin(), old.begin(), old.end());
  std::optional<Schedule> best = search_.run_on(all);
  if (!best || std::count(old.begin(), old.end(), *best) == 0) return std::nullopt;
  const bool kept_up = explorer_.time(*best) * outdated.times.floor_us <=
                       kFellBehind * outdated.times.time_us * lineup_.rough_floor_seconds();
  return kept_up ? best : std::nullopt;
}

// Times the winner beside the default and the current record's schedule. Gives the one to store, or
// null if the winner failed even now.
const Contender* Tuning::measure(const Schedule& winner) {
  const auto add_rival = [&](const Schedule& rival) -> std::optional<size_t> {
    if (!catalog_.contains(rival) ||
        (explorer_.has_tried(rival) && explorer_.time(rival) == Explorer::kNever))
      return std::nullopt;
    return lineup_.add(rival);
  };
  const auto timed = [&](std::optional<size_t> place) {
    return place && lineup_.contender(*place).is_timed() ? &lineup_.contender(*place) : nullptr;
  };
  const size_t winner_place = lineup_.add(winner);
  const auto default_place = add_rival(catalog_.default_schedule());
  const auto incumbent_place =
      past_.history.empty() ? std::nullopt : add_rival(Schedule::parse(past_.history[0].schedule));
  lineup_.measure(kStoredRounds, kStoredSampleSeconds, search_.seconds_left());
  const Contender* best = timed(winner_place);
  if (best == nullptr) {
    explorer_.trial_of(winner).outcome = lineup_.contender(winner_place).failure;
    return nullptr;
  }

  // Noise can mislead a search, but it must not leave the user worse off than without one.
  if (const Contender* untuned = timed(default_place)) {
    default_us_ = to_microseconds(untuned->seconds());
    if (untuned->is_clearly_faster_than(*best) && field_.contains(untuned->schedule) &&
        task_.device.check_fully(untuned->schedule).ok())
      best = untuned;
  }
  record_.search.finished = search_.is_finished();
  const Contender* incumbent = timed(incumbent_place);
  return incumbent != nullptr ? settle_with_incumbent(best, *incumbent) : best;
}

// A narrower search has to beat the current winner; any other only must not lose to it.
const Contender* Tuning::settle_with_incumbent(const Contender* best, const Contender& incumbent) {
  const Record& current = past_.history[0];
  const bool is_narrower = !is_as_wide(record_.search, current.search);
  if (best != &incumbent) {
    const bool holds = is_narrower ? !best->is_clearly_faster_than(incumbent)
                                   : incumbent.is_clearly_faster_than(*best);
    if (!holds || !task_.device.check_fully(incumbent.schedule).ok()) return best;
  }
  const bool is_ours = field_.contains(incumbent.schedule);
  const bool is_stale = past_.is_renewed || current.environment != record_.environment ||
                        current.times.doubt != Doubt::none;
  record_.search.has_yielded = !is_ours || (is_narrower && !is_stale);
  return is_ours ? &incumbent : best;
}

std::vector<Trial> Tuning::report_rejections() const {
  constexpr size_t kMostMessages = 5;
  std::vector<Trial> rejected = explorer_.trials();
  std::erase_if(rejected, [](const Trial& trial) { return trial.outcome.ok(); });
  for (const Trial& trial : std::span(rejected).first(std::min(kMostMessages, rejected.size())))
    task_.say(describe_failure(trial.schedule, trial.outcome));
  if (rejected.size() > kMostMessages)
    task_.say(fmt::format("and {} more were rejected", rejected.size() - kMostMessages));
  return rejected;
}

Result Tuning::store(const Contender& best) {
  record_.schedule = best.schedule.text();
  record_.times = lineup_.times_of(best);
  record_.times.default_us = default_us_;
  record_.trials = explorer_.trials();
  SearchFacts& search = record_.search;
  search.trial_count = std::ssize(record_.trials);
  search.seconds = round_to_digits(clock_.seconds(), 3);
  search.at = current_time_text();
  if (!search.has_yielded) search.replaces = to_replace(record_, past_.history);
  shelf_.store(record_);

  Result result(search.has_yielded ? past_.history[0] : record_);
  result.subject = record_.subject;
  if (search.has_yielded) {
    result.note =
        fmt::format("the stored winner stays: this search's best, {} at {} µs, did not beat it",
                    record_.schedule, format_number(record_.times.time_us));
  }
  return result;
}

Result Tuning::failure() const {
  const std::vector<Trial>& trials = explorer_.trials();
  const bool all_refused = std::all_of(trials.begin(), trials.end(), [](const Trial& trial) {
    return trial.outcome.status == Status::refused;
  });
  Result result(record_.subject);
  result.ending = all_refused ? Ending::no_answer : Ending::finding;
  result.error = "no schedule passed, so nothing was stored; " +
                 describe_failure(trials[0].schedule, trials[0].outcome);
  return result;
}

}  // namespace pooltune
