#include "tuner/jobs/compile.h"

#include <list>

#include "apps/pooltune/shared.h"
#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/report/table.h"
#include "tuner/worker/backends.h"

namespace pooltune {
namespace {

// "24", or "24-40" if the candidates differ.
Table::Cell range_of(std::span<const Compiled> candidates, i64 Compiled::*figure,
                     bool should_be_zero = false) {
  std::set<i64> values;
  for (const Compiled& candidate : candidates) values.insert(candidate.*figure);
  const i64 most = *values.rbegin();
  return {values.size() == 1 ? std::to_string(most) : fmt::format("{}-{}", *values.begin(), most),
          should_be_zero && most > 0 ? Table::Tone::bad : Table::Tone::plain};
}

// A line for each problem's default schedule, and then one for each family.
std::string table_of(const Results& results, bool colour) {
  Table table({{"problem", Table::Align::left, true},
               {"arch", Table::Align::left},
               {"schedule", Table::Align::left, true},
               {"registers"},
               {"shared B"},
               {"spilled B"}});
  const auto add = [&](const std::string& name, const std::string& arch, const std::string& what,
                       std::span<const Compiled> some) {
    table.add({name, arch, what, range_of(some, &Compiled::registers),
               range_of(some, &Compiled::shared_bytes),
               range_of(some, &Compiled::spilled_bytes, true)});
  };
  for (const Result& result : results) {
    const std::span<const Compiled> candidates = result.candidates;
    if (candidates.empty()) continue;
    const ProblemText& problem = result.subject.problem;
    const std::string layout =
        problem.layout.empty() ? "" : (problem.layout == "channels_last" ? " last" : " first");
    add(fmt::format("{} {}{}", result.subject.name, problem.dtype, layout),
        result.subject.scope.device, candidates[0].schedule.text(), candidates.first(1));
    if (candidates.size() == 1) continue;
    std::map<std::string, std::vector<Compiled>> by_family;
    for (const Compiled& candidate : candidates)
      by_family[candidate.schedule.family].push_back(candidate);
    for (const auto& [family, some] : by_family)
      add("", "", fmt::format("all {} of {}", some.size(), family), some);
  }
  return table.text(colour);
}

void validate(const CompileJob& job, const NamedProblem& named,
              std::span<const Family> vocabulary) {
  try {
    named.space->check_names(vocabulary);
    job.schedules_of(named);
  } catch (const InputError& error) {
    throw InputError("{}: {}", named.origin, error.what());
  }
}

int compile(const Shared& shared, const std::vector<std::string>& architectures) {
  const std::vector<NamedProblem> problems = shared.problems();
  const std::vector<Family> vocabulary = family_vocabulary();
  std::list<CompileJob> jobs;
  for (const std::string& arch : architectures) {
    const CompileJob& job = jobs.emplace_back(arch, shared.schedule);
    for (const NamedProblem& named : problems) validate(job, named, vocabulary);
  }

  Results results;
  Json context{{"compilers", Json::object()}};
  Ending ending = Ending::done;
  {
    const auto steps = static_cast<i64>(jobs.size() * problems.size());
    Progress progress(steps, static_cast<double>(steps));
    auto arch = architectures.begin();
    for (CompileJob& job : jobs) {
      context["compilers"][*arch] = job.compiler();
      for (const NamedProblem& named : problems) {
        progress.begin_step(fmt::format("{} for {}", named.name, *arch), 1);
        const Result& result = results.emplace_back(job.run(named));
        if (!result.error.empty()) progress.say(result.error);
        ending = std::max(ending, result.ending);
      }
      ++arch;
    }
  }
  if (shared.json) {
    shared.emit_results(ResultKind::compile, context, results);
  } else {
    shared.emit(table_of(results, shared.wants_colour()));
  }
  return exit_code_of(ending);
}

}  // namespace

void add_compile(Flags program, Shared& shared) {
  const auto architectures = std::make_shared<std::vector<std::string>>();
  Flags flags = shared.command(
      program, "compile", "Build every GPU candidate, with no GPU, and show what each uses",
      [&shared, architectures] { return compile(shared, *architectures); });
  shared.declare_files(flags);
  flags.texts("--arch", *architectures, "NAME", "Such as sm_90 or gfx90a; may be repeated",
              /*required=*/true);
}

}  // namespace pooltune
