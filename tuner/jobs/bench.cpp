#include "tuner/jobs/bench.h"

#include "tuner/jobs/lineup.h"

namespace pooltune {

Result BenchJob::run(const Task& task, const Catalog& catalog) {
  constexpr int kRounds = 11;
  const Choice choice = choose(task, catalog);
  Result result = result_for(task, choice);
  const auto fail = [&](const Outcome& outcome) {
    result.ending = ending_of(outcome);
    result.error = describe_failure(choice.schedule, outcome);
    task.say(result.error);
    return result;
  };
  // A wrong kernel has no time worth printing. A plugin may have changed since it was tuned.
  const Outcome checked = is_about_plugin(task.device)
                              ? task.device.check_fully(choice.schedule)
                              : task.device.check(choice.schedule, Dataset::random);
  if (!checked.ok()) return fail(checked);

  Lineup lineup(task);
  const size_t place = lineup.add(choice.schedule);
  lineup.add_baselines();
  if (const std::optional<PluginInfo>& plugin = task.device.plugin()) {
    const bool of_plugin = !is_about_plugin(task.device);
    if (!task.catalog(of_plugin).entries().empty()) {
      lineup.add_baseline(
          of_plugin ? plugin->name : "pooltune",
          shelf()
              .choose(task.scope(of_plugin), task.problem(), task.device.families(of_plugin))
              .schedule);
    }
  }
  lineup.measure(kRounds, seconds_ / kRounds);
  const Contender& timed = lineup.contender(place);
  if (!timed.is_timed()) return fail(timed.failure);
  // The timed calls were checked only in places.
  if (const Outcome outcome = task.device.check(choice.schedule, Dataset::random); !outcome.ok())
    return fail(outcome);
  result.times = lineup.times_of(timed);
  return result;
}

}  // namespace pooltune
