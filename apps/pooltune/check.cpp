#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/pooltune/shared.h"
#include "kernels/base/error.h"
#include "kernels/base/files.h"
#include "tuner/check/against.h"
#include "tuner/check/baseline.h"
#include "tuner/check/ci_reports.h"
#include "tuner/config/json.h"

namespace pooltune {
namespace {

struct CheckFlags {
  std::string against;
  std::string baseline;
  double threshold_percent = 10;
  double budget = 0;
  std::string on_inconclusive;
  std::string junit;
  std::string markdown;

  CheckOptions options() const {
    const Ending ending = on_inconclusive == "pass"
                              ? Ending::done
                              : (on_inconclusive == "fail" ? Ending::finding : Ending::no_answer);
    return {threshold_percent / 100, budget, ending};
  }
};

std::vector<std::string> remarks_on(const Json& findings) {
  std::vector<std::string> remarks;
  for (const auto& [key, words] : {std::pair{"differences", "The environment differs"},
                                   {"added", "Added since the baseline"},
                                   {"missing", "In the baseline, but missing here"}}) {
    const auto items = findings.value(key, std::vector<std::string>{});
    if (!items.empty()) remarks.push_back(fmt::format("{}: {}", words, fmt::join(items, "; ")));
  }
  return remarks;
}

int run_check(const Shared& shared, const CheckFlags& flags, Job& job,
              std::vector<std::string> inputs, const std::function<Json()>& findings) {
  for (const std::string& path : {shared.output, flags.junit, flags.markdown}) {
    shared.check_output(path, inputs);
    inputs.push_back(path);
  }
  Campaign campaign(shared.problems(), shared.device_options(), "", job);
  campaign.run_all();
  const Results results = campaign.take_results();
  Json context = context_of(campaign);
  context["threshold_percent"] = flags.threshold_percent;
  context.update(findings());
  const std::vector<std::string> remarks = remarks_on(context);
  shared.emit_results(ResultKind::check, context, results);
  if (!flags.junit.empty()) write_file(flags.junit, {junit_report(results)});
  if (!flags.markdown.empty()) write_file(flags.markdown, {markdown_report(results, remarks)});
  for (const std::string& remark : remarks) say(remark);
  if (std::all_of(results.begin(), results.end(),
                  [](const Result& result) { return result.verdict == Verdict::skipped; }))
    throw InputError(
        "nothing was compared: there is no problem that both sides take, and that has an output");
  say(fmt::format("Checked: {}.", count_verdicts(results)));
  return exit_code_of(campaign.ending());
}

int check(const Shared& shared, const CheckFlags& flags) {
  if (flags.against.empty() == flags.baseline.empty()) {
    throw InputError("check needs one thing to compare with: --against OLD or --baseline FILE");
  }
  if (!flags.baseline.empty()) {
    BaselineJob job(flags.options(), flags.baseline);
    return run_check(shared, flags, job, job.files(), [&] {
      const BaselineJob::Findings& findings = job.findings();
      return Json{{"baselines", findings.baselines},
                  {"differences", findings.differences},
                  {"added", findings.added},
                  {"missing", findings.missing}};
    });
  }
  Database database(shared.database_path());
  Shelf shelf(database);
  AgainstJob job(flags.options(), shelf, flags.against);
  return run_check(shared, flags, job, {flags.against}, [&] {
    return Json{{"against", flags.against}};
  });
}

}  // namespace

void add_check(Flags program, Shared& shared) {
  const auto values = std::make_shared<CheckFlags>();
  Flags flags = shared.command(program, "check",
                               "The CI gate: exit code 1 if a kernel is wrong or got slower",
                               [&shared, values] { return check(shared, *values); });
  shared.declare_files(flags);
  flags.text("--against", values->against, "OLD",
             "An older pooltune executable or plugin, timed in turn with this one");
  flags.text("--baseline", values->baseline, "FILE",
             "Saved bench --json output, or a folder of them; for dedicated machines");
  flags.positive("--threshold", values->threshold_percent, "PERCENT",
                 "How much slower is too slow; 10");
  flags.positive("--budget", values->budget, "SECONDS", "The most time for comparing one problem");
  flags.choice("--on-inconclusive", values->on_inconclusive, {"pass", "fail"},
               "Exit code 0 or 1 for times too noisy to decide, in place of 3");
  flags.text("--junit", values->junit, "FILE", "Also write a JUnit report");
  flags.text("--markdown", values->markdown, "FILE", "Also write a Markdown report");
}

}  // namespace pooltune
