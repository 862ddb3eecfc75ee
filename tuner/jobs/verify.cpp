#include "tuner/jobs/verify.h"

#include <fmt/core.h>

#include "tuner/jobs/lineup.h"
#include "tuner/jobs/tune.h"

namespace pooltune {

std::string_view verdict_of(Ending ending) {
  return ending == Ending::done ? "ok" : (ending == Ending::finding ? "wrong" : "inconclusive");
}

std::vector<Schedule> VerifyJob::whole_space(const Task& task, const Catalog& catalog) const {
  return field_of(catalog, *task.named.space, task.device.families(is_about_plugin(task.device)))
      .schedules();
}

void VerifyJob::validate(const Task& task) {
  ChosenJob::validate(task);
  if (all_ && !task.named.space->is_empty())
    whole_space(task, task.catalog(is_about_plugin(task.device)));
}

Result VerifyJob::run(const Task& task, const Catalog& catalog) {
  const Choice choice = choose(task, catalog);
  std::vector<Schedule> schedules = all_ ? whole_space(task, catalog) : std::vector<Schedule>{};
  std::erase(schedules, choice.schedule);
  schedules.insert(schedules.begin(), choice.schedule);
  task.device.precompile(schedules);

  // Datasets are outermost, since each takes a run of the reference.
  std::vector<Outcome> outcomes(schedules.size());
  for (const Dataset dataset : kDatasets) {
    for (size_t i = 0; i < schedules.size(); ++i) {
      if (outcomes[i].ok()) outcomes[i] = task.device.check(schedules[i], dataset);
    }
  }

  Result result{row_for(task, choice)};
  std::vector<Trial> failures;
  for (size_t i = 0; i < schedules.size(); ++i) {
    if (all_) result.row["schedules"].push_back(schedules[i].text());
    if (!outcomes[i].ok()) failures.push_back({schedules[i], outcomes[i]});
    result.ending = std::max(result.ending, ending_of(outcomes[i]));
  }
  result.row["verdict"] = verdict_of(result.ending);
  if (failures.empty()) return result;
  result.row["reason"] =
      describe_failure(failures[0].schedule, failures[0].outcome) +
      (failures.size() > 1 ? fmt::format("; {} more failed", failures.size() - 1) : "");
  result.row["rejected"] = Json::parse(trials_to_text(failures));
  return result;
}

void VerifyJob::fill_idle_row(Json& row, Ending ending) const {
  row["source"] = "default";
  row["verdict"] = verdict_of(ending);
}

}  // namespace pooltune
