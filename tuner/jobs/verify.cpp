#include "tuner/jobs/verify.h"

#include <fmt/core.h>

#include "tuner/jobs/field.h"

namespace pooltune {

std::vector<Trial> failures_among(Device& device, std::span<const Schedule> schedules,
                                  double share) {
  device.precompile(schedules);
  std::vector<Trial> trials;
  for (const Schedule& schedule : schedules) trials.push_back({schedule});
  // Datasets are outermost, since each takes a run of the reference.
  for (const Dataset dataset : kDatasets) {
    for (Trial& trial : trials) {
      if (trial.outcome.ok()) trial.outcome = device.check(trial.schedule, dataset);
    }
  }
  for (Trial& trial : trials) {
    if (trial.outcome.ok())
      trial.outcome = device.check_at_length(trial.schedule, &trial == trials.data() ? 1 : share);
  }
  std::erase_if(trials, [](const Trial& trial) { return trial.outcome.ok(); });
  return trials;
}

void report_failures(Result& result, std::vector<Trial> failures) {
  if (failures.empty()) return;
  result.reason = describe_failure(failures[0].schedule, failures[0].outcome) +
                  (failures.size() > 1 ? fmt::format("; {} more failed", failures.size() - 1) : "");
  result.rejected = std::move(failures);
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
  Result result = result_for(task, choice);
  report_failures(result, failures_among(task.device, schedules, 1));
  for (const Trial& failure : result.rejected)
    result.ending = std::max(result.ending, ending_of(failure.outcome));
  result.verdict =
      result.ending == Ending::done
          ? Verdict::ok
          : (result.ending == Ending::finding ? Verdict::wrong : Verdict::inconclusive);
  if (all_) result.schedules = std::move(schedules);
  return result;
}

}  // namespace pooltune
