#include "tuner/jobs/campaign.h"

#include "tuner/jobs/problem_list.h"
#include "tuner/measure/device_lock.h"
#include "tuner/measure/worker_process.h"
#include "tuner/worker/backends.h"

namespace pooltune {
namespace {

std::vector<std::unique_ptr<Device>> open_devices(DeviceOptions options,
                                                  const std::string& family) {
  std::vector<std::unique_ptr<Device>> devices;
  if (!options.backend.empty() || !options.plugin.empty()) {
    devices.push_back(open_device(options));
    return devices;
  }
  std::string reasons;
  for (const std::string_view backend : kBackendNames) {
    options.backend = backend;
    try {
      devices.push_back(open_device(options));
    } catch (const MachineError& error) {
      reasons += fmt::format("{}{}", reasons.empty() ? "" : "; ", error.what());
    }
  }
  if (devices.empty()) throw MachineError("{}", reasons);
  const auto lacks_family = [&](const std::unique_ptr<Device>& device) {
    return find_family(device->families(false), family) == nullptr;
  };
  if (!std::all_of(devices.begin(), devices.end(), lacks_family))
    std::erase_if(devices, lacks_family);
  return devices;
}

}  // namespace

Scope Task::scope(bool of_plugin) const {
  const DeviceInfo& info = device.info();
  return {info.backend, info.device_class, info.is_host ? device.options().threads : 0,
          device.options().cold ? "cold" : "hot", of_plugin ? device.plugin().value().name : ""};
}

Subject Task::subject(bool of_plugin) const {
  return {named.name,
          ProblemText(named.problem),
          scope(of_plugin),
          named.count,
          {named.aliases.begin(), named.aliases.end()}};
}

void Task::say(const std::string& message) const {
  progress.say(subject(false).label() + ": " + message);
}

Result Job::run_untaken(const Task& task) {
  Result result(task.subject(true));
  result.note = "not taken by the plugin";
  result.is_untaken = true;
  return result;
}

Campaign::Campaign(std::vector<NamedProblem> problems, const DeviceOptions& options,
                   const std::string& family, Job& job)
    : problems_(std::move(problems)), devices_(open_devices(options, family)), job_(job) {
  for (std::unique_ptr<Device>& device : devices_) {
    if (const DeviceOptions wanted = job_.options_for(*device); wanted != device->options())
      device = open_device(wanted);
  }
  std::vector<Family> known = family_vocabulary();
  for (const Family& plugin : devices_[0]->families(true)) known.push_back(plugin);
  double effort = 0;
  for (const NamedProblem& named : problems_) effort += effort_of(named.problem);
  progress_.emplace(size(), effort * static_cast<double>(devices_.size()));
  for (size_t index = 0; index < size(); ++index) {
    const Task task = task_at(index);
    try {
      task.named.space->check_names(known);
      task.device.select(task.problem());
      if (!is_empty(task.problem())) job_.validate(task);
    } catch (const InputError& error) {
      throw InputError("{}: {}", task.named.origin, error.what());
    } catch (const MachineError&) {
      // It will happen again when the task runs, and get its result then.
      continue;
    }
  }
  job_.validate_all();
}

Task Campaign::task_at(size_t index) const {
  return {problems_[index % problems_.size()], *devices_[index / problems_.size()], *progress_};
}

Subject Campaign::subject(size_t index) const {
  const Task task = task_at(index);
  return task.subject(job_.is_about_plugin(task.device));
}

Result Campaign::attempt(const Task& task) {
  const bool of_plugin = job_.is_about_plugin(task.device);
  const auto failure = [&](const std::string& error, Ending ending) {
    Result result(task.subject(of_plugin));
    result.error = error;
    result.ending = ending;
    result.verdict = ending == Ending::finding ? Verdict::wrong : Verdict::inconclusive;
    task.say(error);
    return result;
  };
  if (is_empty(task.problem())) {
    Result result(task.subject(of_plugin));
    result.note = "empty";
    return result;
  }
  try {
    task.device.select(task.problem());
    if (job_.needs_lock()) task.device.check_fits();
    const Catalog catalog = task.catalog(of_plugin);
    if (of_plugin && catalog.entries().empty()) return job_.run_untaken(task);
    std::optional<DeviceLock> lock;
    if (job_.needs_lock()) {
      lock.emplace(task.device.info().lock_name,
                   [&] { task.say("waiting for another pooltune to finish with the device"); });
    }
    return job_.run(task, catalog);
  } catch (const WorkerLost& loss) {
    if (!task.device.plugin()) return failure(loss.what(), Ending::no_answer);
    return failure(fmt::format("the plugin failed: {}", loss.what()), Ending::finding);
  } catch (const MachineError& error) {
    return failure(error.what(), Ending::no_answer);
  }
}

const Result& Campaign::run(size_t index) {
  const Task task = task_at(index);
  if (!results_.contains(index))
    progress_->begin_step(task.subject(false).label(), effort_of(task.problem()));
  Result result = attempt(task);
  ending_ = std::max(ending_, result.ending);
  return results_[index] = std::move(result);
}

void Campaign::run_all() {
  for (size_t index = 0; index < size(); ++index) run(index);
}

Results Campaign::take_results() {
  progress_.reset();
  Results results;
  for (auto& [index, result] : std::exchange(results_, {})) results.push_back(std::move(result));
  return results;
}

Environment environment_of(const Device& device, bool of_plugin) {
  Environment environment = device.info().environment;
  if (of_plugin) {
    environment["kernels"] = device.plugin().value().digest;
    environment.erase("compiler");
  }
  return environment;
}

}  // namespace pooltune
