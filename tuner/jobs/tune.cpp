#include "tuner/jobs/tune.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/jobs/field.h"
#include "tuner/jobs/tuning.h"
#include "tuner/results/succession.h"

namespace pooltune {
namespace {

Result space_of(Subject subject, const Catalog& catalog, const Field& field) {
  Result result(std::move(subject));
  result.schedule = catalog.default_schedule().text();
  result.schedules = field.schedules();
  for (const Field::Entry& entry : field.entries) {
    std::vector<Parameter> parameters = entry.offer.space.parameters;
    const std::vector<Settings> members = entry.offer.space.enumerate();
    for (Parameter& parameter : parameters) {
      std::set<i64> values;
      for (const Settings& member : members) values.insert(member.at(parameter.name));
      parameter.values.assign(values.begin(), values.end());
    }
    result.space.emplace_back(entry.family, std::move(parameters));
  }
  return result;
}

}  // namespace

void TuneJob::validate(const Task& task) {
  if (task.named.space->is_empty()) return;
  const bool of_plugin = is_about_plugin(task.device);
  field_of(task.catalog(of_plugin), *task.named.space, task.device.families(of_plugin));
}

bool TuneJob::covers(const Record& stored, const Record& wanted, const Field& field,
                     const Task& task) const {
  const SearchFacts& search = stored.search;
  const bool had_the_time =
      search.finished || (wanted.search.budget > 0 && search.budget >= wanted.search.budget);
  if (!had_the_time || strategy_named(search.strategy) < options_.search.strategy) return false;
  const std::vector<Schedule> schedules =
      search.space.is_empty() ? std::vector<Schedule>{} : field.schedules();
  return std::all_of(schedules.begin(), schedules.end(), [&](const Schedule& schedule) {
    return search.space.allows(schedule, task.device.families(is_about_plugin(task.device)));
  });
}

// Listening takes a moment, so its answer serves for a while.
bool TuneJob::is_quiet() {
  if (!is_quiet_ || since_listening_.seconds() > 2) {
    is_quiet_ = !NeighbourWatch::sees_one_now();
    since_listening_ = {};
  }
  return *is_quiet_;
}

// So that an export has a layer under its own name, although another layer's record serves it.
void TuneJob::note_names(const Task& task, const Record& current) {
  std::set<std::string> names(task.named.aliases.begin(), task.named.aliases.end());
  if (task.named.name != generated_name(task.problem())) names.insert(task.named.name);
  std::erase_if(names, [&](const std::string& name) {
    return name == current.subject.name || current.subject.aliases.contains(name);
  });
  try {
    if (!names.empty()) shelf_.database().add_aliases(current.key, names);
  } catch (const StorageError& error) {
    // A read-only database still serves a command that has nothing to tune.
    task.say(fmt::format("its name was not stored: {}", error.what()));
  }
}

Result TuneJob::run(const Task& task, const Catalog& catalog) {
  const bool of_plugin = is_about_plugin(task.device);
  Field field = field_of(catalog, *task.named.space, task.device.families(of_plugin));
  if (options_.dry_run) return space_of(task.subject(of_plugin), catalog, field);

  Record draft{.subject = task.subject(of_plugin),
               .search = {.strategy = std::string(name_of(options_.search.strategy)),
                          .space = *task.named.space,
                          .budget = options_.search.budget},
               .environment = environment_of(task.device, of_plugin)};
  set_problem(draft, task.problem());
  const bool is_repeat =
      !searched_.emplace(draft.subject.scope, draft.key + json_text(to_config(draft.search.space)))
           .second;
  const std::vector<Record> history =
      shelf_.database().history(draft.subject.scope, draft.key, Database::WithTrials::yes);
  Tuning::Past past{.history = history, .is_renewed = options_.retune && !is_repeat};
  for (const Record& stored : history) {
    if (past.is_renewed || !covers(stored, draft, field, task)) continue;
    const Record& current = history[0];
    const bool was_disturbed = stored.times.doubt == Doubt::busy ||
                               (current.times.doubt == Doubt::busy && !stored.search.has_yielded);
    if (was_disturbed && !is_repeat && is_quiet()) break;
    const bool is_up_to_date =
        stored.environment == draft.environment &&
        (current.environment == draft.environment || stored.search.has_yielded);
    if (is_up_to_date && catalog.contains(Schedule::parse(current.schedule))) {
      note_names(task, current);
      Result result(current);
      result.subject = draft.subject;
      return result;
    }
    if (past.outdated == nullptr) past.outdated = &stored;
  }
  shelf_.database().prepare_to_write();
  return Tuning(task, catalog, std::move(field), std::move(draft), shelf_, options_.search, past)
      .run();
}

}  // namespace pooltune
