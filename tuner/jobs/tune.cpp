#include "tuner/jobs/tune.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/base/error.h"
#include "tuner/jobs/lineup.h"

#include "tuner/report/units.h"

namespace pooltune {
namespace {

constexpr int kStoredRounds = 7;
constexpr double kStoredSampleSeconds = 1e-3;
// After a change of kernels, a winner this much further from the floor is searched for again.
constexpr double kFellBehind = 1.1;
constexpr double kClearlyFaster = 1.03;

// One problem's search, from the first trial to the record.
class Tuning {
 public:
  Tuning(const Task& task, const Catalog& catalog, Field field, Record draft, Shelf& shelf,
         SearchOptions options)
      : task_(task),
        catalog_(catalog),
        field_(std::move(field)),
        record_(std::move(draft)),
        shelf_(shelf),
        options_(options),
        lineup_(task),
        explorer_(task.device, resumed_trials(),
                  [this](const std::vector<Trial>& trials) { save(trials); }),
        resumed_(explorer_.trials().size()),
        search_(task.device, field_, explorer_, options, clock_) {
    if (const auto hint = shelf.nearest(record_.scope, task.problem(), catalog))
      field_.hints.push_back(*hint);
  }

  // `outdated` is a search as wide as the wanted one, from before the kernels or the driver
  // changed.
  Result run(const std::optional<Record>& outdated) {
    // With a budget, the time is for the search; `bench` gives the baselines.
    if (options_.budget == 0) lineup_.add_baselines();
    std::optional<Schedule> winner = outdated ? refresh(*outdated) : std::nullopt;
    if (winner) record_.strategy = outdated->strategy;
    while (true) {
      if (!winner) winner = search_.run(lineup_.rough_floor_seconds());
      if (!winner || measure(*winner)) break;
      winner.reset();
    }
    Json rejected = report_rejections();
    Result result = winner ? store() : failure();
    result.row["trials"] = explorer_.trials().size() - resumed_;
    result.row["tuning_s"] = round_to_digits(clock_.seconds(), 3);
    if (!rejected.empty()) result.row["rejected"] = std::move(rejected);
    return result;
  }

 private:
  std::vector<Trial> resumed_trials() const {
    std::vector<Trial> trials =
        trials_from_text(shelf_.database().saved_trials(record_).value_or("[]"));
    std::erase_if(trials, [&](const Trial& trial) { return !field_.contains(trial.schedule); });
    return trials;
  }

  void save(const std::vector<Trial>& trials) {
    record_.trials = trials_to_text(trials);
    shelf_.database().save_progress(record_);
  }

  // The best of the old finalists, unless it fell behind the floor or a family's own choice.
  std::optional<Schedule> refresh(const Record& outdated) {
    std::vector<Schedule> old{Schedule::parse(outdated.schedule)};
    if (!field_.contains(old[0])) return std::nullopt;
    for (const Trial& trial : trials_from_text(outdated.trials)) {
      if (trial.is_finalist && field_.contains(trial.schedule)) old.push_back(trial.schedule);
    }
    std::vector<Schedule> all = field_.favourites();
    all.insert(all.begin(), old.begin(), old.end());
    std::optional<Schedule> best = search_.run_on(all);
    if (!best || std::count(old.begin(), old.end(), *best) == 0) return std::nullopt;
    const bool kept_up = explorer_.time(*best) * outdated.floor_us <=
                         kFellBehind * outdated.time_us * lineup_.rough_floor_seconds();
    return kept_up ? best : std::nullopt;
  }

  // False if the winner failed even now.
  bool measure(const Schedule& winner) {
    const Schedule untuned = catalog_.default_schedule();
    const bool has_failed =
        explorer_.has_tried(untuned) && explorer_.time(untuned) == Explorer::kNever;
    const size_t winner_place = lineup_.add(winner);
    const size_t default_place = has_failed ? winner_place : lineup_.add(untuned);
    lineup_.measure(kStoredRounds, kStoredSampleSeconds, search_.seconds_left());
    const Contender& timed = lineup_.contender(winner_place);
    if (!timed.is_timed()) {
      explorer_.trial_of(winner).outcome = timed.failure;
      return false;
    }
    const Contender& timed_default = lineup_.contender(default_place);
    const bool has_default = !has_failed && timed_default.is_timed();
    // Noise can mislead a search, but it must not leave the user worse off than without one.
    const bool default_wins = has_default &&
                              kClearlyFaster * timed_default.seconds() < timed.seconds() &&
                              field_.contains(untuned) && task_.device.check_fully(untuned).ok();
    const Contender& best = default_wins ? timed_default : timed;
    record_.schedule = best.schedule.text();
    record_.time_us = to_microseconds(best.seconds());
    record_.spread = round_to_digits(best.spread(), 2);
    record_.default_us = has_default ? to_microseconds(timed_default.seconds()) : 0;
    return true;
  }

  Json report_rejections() const {
    constexpr size_t kMostMessages = 5;
    std::vector<Trial> rejected = explorer_.trials();
    std::erase_if(rejected, [](const Trial& trial) { return trial.outcome.ok(); });
    for (const Trial& trial : std::span(rejected).first(std::min(kMostMessages, rejected.size()))) {
      task_.say(describe_failure(trial.schedule, trial.outcome));
    }
    if (rejected.size() > kMostMessages)
      task_.say(fmt::format("and {} more were rejected", rejected.size() - kMostMessages));
    return Json::parse(trials_to_text(rejected));
  }

  Result store() {
    record_.floor_us = lineup_.floor_us();
    record_.bytes = lineup_.bytes();
    record_.baselines = json_text(lineup_.baselines_us());
    record_.finished = search_.is_finished();
    record_.trials = trials_to_text(explorer_.trials());
    record_.trial_count = std::ssize(explorer_.trials());
    record_.tuning_s = round_to_digits(clock_.seconds(), 3);
    record_.tuned_at = current_time_text();
    shelf_.store(record_, task_.problem());
    return {row_of(record_)};
  }

  Result failure() const {
    const std::vector<Trial>& trials = explorer_.trials();
    const bool all_refused = std::all_of(trials.begin(), trials.end(), [](const Trial& trial) {
      return trial.outcome.status == Status::refused;
    });
    Result result{row_of(record_.name, task_.problem(), record_.scope),
                  all_refused ? Ending::no_answer : Ending::finding};
    result.row["error"] = "no schedule passed, so nothing was stored; " +
                          describe_failure(trials[0].schedule, trials[0].outcome);
    for (const char* key : {"time_us", "floor_us", "default_us"}) result.row[key] = nullptr;
    return result;
  }

  Stopwatch clock_;
  const Task& task_;
  const Catalog& catalog_;
  Field field_;
  Record record_;
  Shelf& shelf_;
  SearchOptions options_;
  Lineup lineup_;
  Explorer explorer_;
  size_t resumed_;
  Search search_;
};

Json space_row(Json row, const Catalog& catalog, const Field& field) {
  row["schedule"] = catalog.default_schedule().text();
  row["trials"] = 0;
  row["tuning_s"] = 0;
  for (const Field::Entry& entry : field.entries) {
    Json& family = row["space"][entry.family] = Json::object();
    const std::vector<Settings> members = entry.offer.space.enumerate();
    for (const Parameter& parameter : entry.offer.space.parameters) {
      std::set<i64> values;
      for (const Settings& member : members) values.insert(member.at(parameter.name));
      family[parameter.name] = values;
    }
  }
  for (const Schedule& schedule : field.schedules()) row["schedules"].push_back(schedule.text());
  return row;
}

}  // namespace

Field field_of(const Catalog& catalog, const Narrowing& space, std::span<const Family> backend) {
  Field field;
  std::vector<std::string> offered;
  for (const Catalog::Entry& entry : catalog.entries()) {
    if (entry.family->role != Role::candidate) continue;
    offered.push_back(fmt::format("{} ({})", entry.family->name, entry.offer.space.describe()));
    Field::Entry narrowed{entry.family->name, entry.offer};
    narrowed.offer.space.constraint = [whole = entry.offer.space, name = entry.family->name, &space,
                                       backend](const Settings& settings) {
      return whole.contains(settings) && space.allows({name, settings}, backend);
    };
    if (!narrowed.offer.space.enumerate().empty()) field.entries.push_back(std::move(narrowed));
  }
  if (field.entries.empty() && !offered.empty()) {
    throw InputError("space leaves no schedule for this problem, which has {}",
                     fmt::join(offered, "; "));
  }
  return field;
}

void TuneJob::validate(const Task& task) {
  if (task.named.space->is_empty()) return;
  const bool of_plugin = is_about_plugin(task.device);
  field_of(task.catalog(of_plugin), *task.named.space, task.device.families(of_plugin));
}

bool TuneJob::covers(const Record& stored, const Record& wanted, const Field& field,
                     const Task& task) const {
  const bool had_the_time =
      stored.finished || (wanted.budget > 0 && stored.budget >= wanted.budget);
  if (!had_the_time || strategy_named(stored.strategy) < options_.search.strategy) return false;
  const Narrowing searched = read_narrowing(Json::parse(stored.space));
  const std::vector<Schedule> schedules =
      searched.is_empty() ? std::vector<Schedule>{} : field.schedules();
  return std::all_of(schedules.begin(), schedules.end(), [&](const Schedule& schedule) {
    return searched.allows(schedule, task.device.families(is_about_plugin(task.device)));
  });
}

Result TuneJob::run(const Task& task, const Catalog& catalog) {
  const bool of_plugin = is_about_plugin(task.device);
  Field field = field_of(catalog, *task.named.space, task.device.families(of_plugin));
  if (options_.dry_run) return {space_row(task.row(of_plugin), catalog, field)};

  Record draft{.scope = task.scope(of_plugin),
               .name = task.named.name,
               .strategy = std::string(name_of(options_.search.strategy)),
               .space = json_text(to_config(*task.named.space)),
               .budget = options_.search.budget,
               .environment = json_text(environment_of(task.device, of_plugin))};
  set_problem(draft, task.problem());
  const bool is_repeat = !searched_.emplace(draft.scope, draft.key + draft.space).second;
  std::optional<Record> outdated;
  for (const Record& stored :
       shelf_.database().history(draft.scope, draft.key, Database::WithTrials::yes)) {
    if ((options_.retune && !is_repeat) || !covers(stored, draft, field, task)) continue;
    if (stored.environment == draft.environment &&
        catalog.contains(Schedule::parse(stored.schedule))) {
      Json row = row_of(stored);
      row.update({{"name", draft.name},
                  {"problem", Json::parse(draft.config)},
                  {"trials", 0},
                  {"tuning_s", 0}});
      return {row};
    }
    if (!outdated) outdated = stored;
  }
  shelf_.database().prepare_to_write();
  return Tuning(task, catalog, std::move(field), std::move(draft), shelf_, options_.search)
      .run(outdated);
}

void TuneJob::fill_idle_row(Json& row, Ending ending) const {
  for (const char* key : {"time_us", "floor_us", "default_us"})
    row[key] = ending == Ending::done ? Json(0) : Json();
  row["trials"] = 0;
  row["tuning_s"] = 0;
}

}  // namespace pooltune
