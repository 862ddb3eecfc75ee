#include "tuner/jobs/compile.h"

#include <list>

#include "apps/pooltune/shared.h"
#include "tuner/report/table.h"
#include "tuner/worker/backends.h"

namespace pooltune {
namespace {

// "24", or "24-40" if the candidates differ.
Table::Cell range_of(const Json& candidates, const char* key, bool should_be_zero = false) {
  std::set<i64> values;
  for (const Json& candidate : candidates) values.insert(candidate[key].get<i64>());
  const i64 most = *values.rbegin();
  return {values.size() == 1 ? std::to_string(most) : fmt::format("{}-{}", *values.begin(), most),
          should_be_zero && most > 0 ? Table::Tone::bad : Table::Tone::plain};
}

// A line for each problem's default schedule, and then one for each family.
std::string table_of(const Json& rows, bool colour) {
  Table table({{"problem", Table::Align::left, true},
               {"arch", Table::Align::left},
               {"schedule", Table::Align::left, true},
               {"registers"},
               {"shared B"},
               {"spilled B"}});
  const auto add = [&](const std::string& name, const std::string& arch, const std::string& what,
                       const Json& some) {
    table.add({name, arch, what, range_of(some, "registers"), range_of(some, "shared_bytes"),
               range_of(some, "spilled_bytes", true)});
  };
  for (const Json& row : rows) {
    if (row["candidates"].empty()) continue;
    const std::string layout =
        row["layout"].is_null() ? "" : (row["layout"] == "channels_last" ? " last" : " first");
    add(fmt::format("{} {}{}", row["name"].get<std::string>(), row["dtype"].get<std::string>(),
                    layout),
        row["device"], row["candidates"][0]["schedule"], Json::array({row["candidates"][0]}));
    if (row["candidates"].size() == 1) continue;
    std::map<std::string, Json> by_family;
    for (const Json& candidate : row["candidates"]) {
      by_family[Schedule::parse(candidate["schedule"].get<std::string>()).family].push_back(
          candidate);
    }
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

  Json rows = Json::array();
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
        const Result result = job.run(named);
        if (result.row.contains("error")) progress.say(result.row["error"]);
        ending = std::max(ending, result.ending);
        rows.push_back(result.row);
      }
      ++arch;
    }
  }
  if (shared.json) {
    shared.emit_json(context, rows);
  } else {
    shared.emit(table_of(rows, shared.wants_colour()));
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
