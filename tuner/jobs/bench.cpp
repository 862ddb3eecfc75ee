#include "tuner/jobs/bench.h"

#include "tuner/jobs/lineup.h"

#include "tuner/report/units.h"

namespace pooltune {

// A plugin without parameters is a baseline beside our kernels, unless it is asked for by name.
bool BenchJob::is_about_plugin(const Device& device) const {
  return ChosenJob::is_about_plugin(device) &&
         (!device.plugin()->is_baseline || !given_family().empty());
}

Result BenchJob::run(const Task& task, const Catalog& catalog) {
  constexpr int kRounds = 11;
  const Choice choice = choose(task, catalog);
  Result result{row_for(task, choice)};
  const auto fail = [&](const Outcome& outcome) {
    result.ending = ending_of(outcome);
    result.row["error"] = describe_failure(choice.schedule, outcome);
    task.say(result.row["error"]);
    fill_idle_row(result.row, result.ending);
    return result;
  };
  // A wrong kernel has no time worth printing.
  if (const Outcome outcome = task.device.check(choice.schedule, Dataset::random); !outcome.ok())
    return fail(outcome);

  Lineup lineup(task);
  const size_t place = lineup.add(choice.schedule);
  lineup.add_baselines();
  if (const std::optional<PluginInfo>& plugin = task.device.plugin()) {
    const bool of_plugin = !is_about_plugin(task.device);
    const Catalog other = task.catalog(of_plugin);
    if (!other.entries().empty()) {
      lineup.add_baseline(of_plugin ? plugin->name : "pooltune",
                          shelf().choose(task.scope(of_plugin), task.problem(), other).schedule);
    }
  }
  lineup.measure(kRounds, seconds_ / kRounds);
  const Contender& timed = lineup.contender(place);
  if (!timed.is_timed()) return fail(timed.failure);
  result.row.update({{"time_us", to_microseconds(timed.seconds())},
                     {"spread", round_to_digits(timed.spread(), 2)},
                     {"floor_us", lineup.floor_us()},
                     {"bytes", lineup.bytes()},
                     {"baselines", lineup.baselines_us()}});
  return result;
}

void BenchJob::fill_idle_row(Json& row, Ending ending) const {
  row.emplace("source", "default");
  for (const char* key : {"time_us", "floor_us"})
    row[key] = ending == Ending::done ? Json(0) : Json();
  row["baselines"] = Json::object();
}

}  // namespace pooltune
