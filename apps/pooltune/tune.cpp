#include "tuner/jobs/tune.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "apps/pooltune/shared.h"
#include "tuner/jobs/problem_list.h"
#include "tuner/report/table.h"
#include "tuner/report/units.h"

namespace pooltune {
namespace {

struct TuneFlags {
  TuneOptions options;
  std::string strategy = "auto";
  std::string shard;
};

std::string describe_spaces(const Json& rows) {
  std::string text;
  for (const Json& row : rows) {
    text += printable(task_label(row)) + ": ";
    if (!row.contains("space")) {
      text += printable(row.value("note", "") + row.value("error", "")) + '\n';
      continue;
    }
    text += fmt::format("{} schedules; the default is {}\n", row["schedules"].size(),
                        row["schedule"].get<std::string>());
    for (const auto& [family, parameters] : row["space"].items()) {
      text += fmt::format("  {:<10}", family);
      for (const auto& [name, values] : parameters.items())
        text += fmt::format(" {}={}", name, fmt::join(values.get<std::vector<i64>>(), "|"));
      text += '\n';
    }
  }
  return text;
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
  const Stopwatch clock;
  Campaign campaign(std::move(problems), device, "", job);
  // A shard with no problems still leaves its file for the merge.
  if (campaign.size() == 0 && !flags.options.dry_run) database.prepare_to_write();
  campaign.run_all();
  const Json rows = campaign.take_rows();
  if (flags.options.dry_run && !shared.json) {
    shared.emit(describe_spaces(rows));
  } else {
    shared.emit_rows(ResultKind::tune, campaign.context(), rows);
  }
  if (!flags.options.dry_run) {
    const auto stored = std::count_if(rows.begin(), rows.end(),
                                      [](const Json& row) { return row.contains("search"); });
    const auto tuned = std::count_if(rows.begin(), rows.end(), [](const Json& row) {
      return row.contains("search") && row["tuning_s"] > 0;
    });
    if (tuned > 0) campaign.warn_if_disturbed();
    std::cerr << fmt::format("Tuned {} in {}, and skipped {} that {} had already.\n", tuned,
                             format_duration(clock.seconds()), stored - tuned,
                             printable(database.path()));
  }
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
