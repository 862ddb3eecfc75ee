#include "tuner/jobs/run.h"

#include "kernels/base/error.h"
#include "kernels/reference/reference.h"
#include "tuner/io/files.h"
#include "tuner/io/npy.h"
#include "tuner/jobs/chosen_job.h"
#include "tuner/jobs/lineup.h"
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
    Result result{row_for(task, choice), ending_of(outcome)};
    if (!outcome.ok()) task.say(result.row["error"] = describe_failure(choice.schedule, outcome));
    return result;
  }

  void fill_idle_row(Json& /*row*/, Ending /*ending*/) const override {}

  RunFiles files;
};

NamedProblem only_problem(const RunRequest& request) {
  // With --lod the config need not have offsets of its own.
  std::vector<NamedProblem> problems = load_problems(
      {request.config}, {.offsets_optional = !request.lod.empty(), .shapes = request.shapes});
  keep_matching(problems, request.filter);
  if (problems.size() != 1) {
    throw InputError(
        "{}: run takes one problem, but it has {} after sweeping; pick one with --filter, or give "
        "it a file of its own",
        request.config, problems.size());
  }
  NamedProblem named = std::move(problems[0]);
  if (auto* sequences = std::get_if<SequenceProblem>(&named.problem);
      sequences != nullptr && !request.lod.empty()) {
    std::vector<i64> offsets = npy::read_integers(request.lod);
    try {
      sequences->offsets = Offsets(std::move(offsets));
      validate(named.problem);
    } catch (const InputError& error) {
      throw InputError("{}: {}", request.lod, error.what());
    }
  }
  return named;
}

RunFiles files_for(const NamedProblem& named, const RunRequest& request) {
  const auto expect = [&](const std::string& path, std::string_view flag, bool belongs,
                          bool is_needed) {
    if (!path.empty() && !belongs)
      throw InputError("{}: {} was given, but this problem has no such tensor", named.origin, flag);
    if (path.empty() && belongs && is_needed)
      throw InputError("{}: this problem needs {} FILE.npy", named.origin, flag);
  };
  const Problem& problem = named.problem;
  expect(request.output, "--output", true, true);
  expect(request.coords, "--coords", std::holds_alternative<BilinearProblem>(problem), true);
  expect(request.rois, "--rois", std::holds_alternative<RoiAlignProblem>(problem), true);
  expect(request.lod, "--lod", std::holds_alternative<SequenceProblem>(problem), false);
  expect(request.indices, "--indices", tensors_of(problem).indices.has_value(), false);
  std::vector<std::string> taken{request.config, request.input, request.coords,
                                 request.rois,   request.lod,   request.database};
  for (const std::string& path : {request.output, request.indices}) {
    for (const std::string& other : taken) {
      if (is_same_file(path, other))
        throw InputError(
            "{} is named twice, and writing it would lose the other; choose another file", path);
    }
    if (!path.empty()) check_writable(path);
    taken.push_back(path);
  }
  return {request.input, request.coords + request.rois, request.output, request.indices};
}

}  // namespace

Result run_on_user_data(const RunRequest& request) {
  const NamedProblem named = only_problem(request);
  const RunFiles files = files_for(named, request);
  if (request.device.backend == "reference" &&
      !(request.schedule.empty() && request.device.plugin.empty())) {
    throw InputError("--backend reference has no schedules and no plugins");
  }
  if (request.device.backend == "reference" || is_empty(named.problem)) {
    run_on_files(named.problem, files,
                 [&](const Buffers& buffers) { reference::run(named.problem, buffers); });
    return {row_of(named.name, named.problem, {.backend = "reference", .cache = "hot"})};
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
