#include "tuner/jobs/tune.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/pooltune/shared.h"
#include "tuner/base/printable.h"
#include "tuner/base/units.h"
#include "tuner/config/json.h"
#include "tuner/jobs/problem_list.h"

namespace pooltune {
namespace {

struct TuneFlags {
  TuneOptions options;
  std::string strategy = "auto";
  std::string shard;
};

std::string describe_spaces(const Results& results) {
  std::string text;
  for (const Result& result : results) {
    text += printable(result.subject.label()) + ": ";
    if (result.space.empty()) {
      text += printable(result.remarks()) + '\n';
      continue;
    }
    text +=
        fmt::format("{} schedules; the default is {}\n", result.schedules.size(), result.schedule);
    for (const auto& [family, parameters] : result.space) {
      text += fmt::format("  {:<10}", family);
      for (const auto& [name, values] : parameters)
        text += fmt::format(" {}={}", name, fmt::join(values, "|"));
      text += '\n';
    }
  }
  return text;
}

void sum_up(const Results& results, double seconds, const std::string& database) {
  i64 tuned = 0;
  i64 skipped = 0;
  i64 disturbed = 0;
  for (const Result& result : results) {
    if (!result.times) continue;
    ++(result.tuning_s > 0 ? tuned : skipped);
    disturbed += result.times->doubt == Doubt::busy ? 1 : 0;
  }
  say(fmt::format("Tuned {} in {}, and skipped {} that {} had already.", tuned,
                  format_duration(seconds), skipped, database));
  if (disturbed > 0)
    say(
        fmt::format("Other processes were busy while {} were timed. The next tune on a quiet "
                    "machine does those again.",
                    disturbed));
}

int tune(const Shared& shared, TuneFlags flags) {
  std::vector<NamedProblem> problems = shared.problems();
  keep_shard(problems, flags.shard);
  flags.options.search.strategy = strategy_named(flags.strategy).value();
  Database database(shared.database_path());
  Shelf shelf(database);
  TuneJob job(shelf, flags.options);
  DeviceOptions device = shared.device_options();
  device.with_peers = !flags.options.dry_run;
  device.budget = flags.options.search.budget;
  const Stopwatch clock;
  Campaign campaign(std::move(problems), device, "", job);
  // A shard with no problems still leaves its file for the merge.
  if (campaign.size() == 0 && !flags.options.dry_run) database.prepare_to_write();
  campaign.run_all();
  const Results results = campaign.take_results();
  if (flags.shard.empty()) expect_some_taken(results);
  if (flags.options.dry_run && !shared.json) {
    shared.emit(describe_spaces(results));
  } else {
    shared.emit_results(ResultKind::tune, context_of(campaign), results);
  }
  if (!flags.options.dry_run) sum_up(results, clock.seconds(), database.path());
  return exit_code_of(campaign.ending());
}

}  // namespace

void add_tune(Flags program, Shared& shared) {
  const auto values = std::make_shared<TuneFlags>();
  Flags flags = shared.command(program, "tune",
                               "Search each problem's schedules, verify, and store the winner",
                               [&shared, values] { return tune(shared, *values); });
  shared.declare_files(flags);
  flags.choice("--strategy", values->strategy, {"auto", "exhaustive", "random"},
               "How to search; auto");
  flags.positive("--budget", values->options.search.budget, "SECONDS",
                 "The most time for one problem");
  flags.text("--shard", values->shard, "I/N", "Tune only share I of N, with I from 0");
  flags.flag("--retune", values->options.retune, "Search even if a search as wide is stored");
  flags.flag("--dry-run", values->options.dry_run, "Print each problem's space, and time nothing");
}

}  // namespace pooltune
