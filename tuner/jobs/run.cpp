#include "tuner/jobs/run.h"

#include "kernels/base/error.h"
#include "kernels/base/files.h"
#include "kernels/reference/reference.h"
#include "tuner/base/npy.h"
#include "tuner/jobs/chosen_job.h"
#include "tuner/jobs/problem_list.h"

namespace pooltune {
namespace {

// Only for choosing the schedule: it is not handed to a Campaign.
class RunJob : public ChosenJob {
 public:
  using ChosenJob::ChosenJob;

  Result run(const Task& task, const Catalog& catalog) override {
    if (catalog.entries().empty())
      throw InputError("{}: the plugin does not take this problem", task.named.origin);
    const Choice choice = choose(task, catalog);
    const Outcome outcome = task.device.run(choice.schedule, files);
    Result result = result_for(task, choice);
    result.ending = ending_of(outcome);
    if (!outcome.ok()) task.say(result.error = describe_failure(choice.schedule, outcome));
    return result;
  }

  RunFiles files;
};

NamedProblem only_problem(const RunRequest& request) {
  const std::string& lod = request.files[Role::offsets];
  // With --lod the config need not have offsets of its own.
  std::vector<NamedProblem> problems =
      load_problems({request.config}, {.offsets_optional = !lod.empty(), .shapes = request.shapes});
  keep_matching(problems, request.filter);
  if (problems.size() != 1) {
    throw InputError(
        "{}: run takes one problem, but it has {} after sweeping; pick one with --filter, or give "
        "it a file of its own",
        request.config, problems.size());
  }
  NamedProblem named = std::move(problems[0]);
  if (auto* sequences = std::get_if<SequenceProblem>(&named.problem);
      sequences != nullptr && !lod.empty()) {
    std::vector<i64> offsets = npy::read_integers(lod);
    try {
      sequences->offsets = Offsets(std::move(offsets));
      validate(named.problem);
    } catch (const InputError& error) {
      throw InputError("{}: {}", lod, error.what());
    }
  }
  return named;
}

void check_files(const NamedProblem& named, const RunRequest& request) {
  const Operands operands = operands_of(named.problem);
  for (const FileFlag& flag : kFileFlags) {
    const Operand* operand = operands.find(flag.role);
    const bool is_given = !request.files[flag.role].empty();
    if (is_given && operand == nullptr)
      throw InputError("{}: {} was given, but this problem has no such tensor", named.origin,
                       flag.name);
    if (is_given || operand == nullptr) continue;
    const bool is_optional = std::holds_alternative<Offsets>(operand->contents) ||
                             (operand->is_written() && flag.role != Role::output);
    if (!is_optional)
      throw InputError("{}: this problem needs {} FILE.npy", named.origin, flag.name);
  }
  // The operands that are read come first.
  std::vector<std::string> taken{request.config, request.database, request.device.plugin};
  for (const Operand& operand : operands) {
    const std::string& path = request.files[operand.role];
    if (operand.is_written() && !path.empty()) {
      if (std::any_of(taken.begin(), taken.end(),
                      [&](const std::string& other) { return is_same_file(path, other); }))
        throw InputError(
            "{} is named twice, and writing it would lose the other; choose another file", path);
      check_writable(path);
    }
    taken.push_back(path);
  }
}

}  // namespace

Result run_on_user_data(const RunRequest& request) {
  const NamedProblem named = only_problem(request);
  check_files(named, request);
  const RunFiles& files = request.files;
  if (request.device.backend == "reference" &&
      !(request.schedule.empty() && request.device.plugin.empty())) {
    throw InputError("--backend reference has no schedules and no plugins");
  }
  if (request.device.backend == "reference" || is_empty(named.problem)) {
    run_on_files(named.problem, files,
                 [&](const Buffers& buffers) { reference::run(named.problem, buffers); });
    return Result(
        Subject{named.name, ProblemText(named.problem), {.backend = "reference", .cache = "hot"}});
  }
  Database database(request.database);
  Shelf shelf(database);
  RunJob job(shelf, request.schedule);
  job.files = files;
  const std::unique_ptr<Device> device = open_device(request.device);
  device->select(named.problem);
  const Progress quiet(0, 0);
  const Task task{named, *device, quiet};
  return job.run(task, task.catalog(job.is_about_plugin(*device)));
}

}  // namespace pooltune
