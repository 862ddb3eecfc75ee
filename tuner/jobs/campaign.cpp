#include "tuner/jobs/campaign.h"

#include "tuner/jobs/problem_list.h"
#include "tuner/measure/device_lock.h"
#include "tuner/measure/worker_process.h"
#include "tuner/report/result_tables.h"
#include "tuner/worker/backends.h"

namespace pooltune {
namespace {

bool has_family(const Device& device, const std::string& name) {
  const std::span<const Family> families = device.families(false);
  return std::any_of(families.begin(), families.end(),
                     [&](const Family& family) { return family.name == name; });
}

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
    return !has_family(*device, family);
  };
  if (!std::all_of(devices.begin(), devices.end(), lacks_family))
    std::erase_if(devices, lacks_family);
  return devices;
}

}  // namespace

int exit_code_of(Ending ending) {
  return ending == Ending::done ? 0 : (ending == Ending::finding ? 1 : 3);
}

Scope Task::scope(bool of_plugin) const {
  const DeviceInfo& info = device.info();
  return {info.backend, info.device_class, info.is_host ? device.options().threads : 0,
          device.options().cold ? "cold" : "hot", of_plugin ? device.plugin().value().name : ""};
}

void Task::say(const std::string& message) const {
  progress.say(task_label(row(false)) + ": " + message);
}

Result Job::run_untaken(const Task& task) {
  Json row = task.row(true);
  row["note"] = "not taken by the plugin";
  fill_idle_row(row, Ending::done);
  return {row};
}

Campaign::Campaign(std::vector<NamedProblem> problems, const DeviceOptions& options,
                   const std::string& family, Job& job)
    : problems_(std::move(problems)), devices_(open_devices(options, family)), job_(job) {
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
      // It will happen again when the task runs, and get its row then.
      continue;
    }
  }
}

Task Campaign::task_at(size_t index) const {
  return {problems_[index % problems_.size()], *devices_[index / problems_.size()], *progress_};
}

Json Campaign::blank_row(size_t index) const {
  const Task task = task_at(index);
  return task.row(job_.is_about_plugin(task.device));
}

Result Campaign::attempt(const Task& task) {
  const bool of_plugin = job_.is_about_plugin(task.device);
  const auto idle = [&](const char* key, const std::string& text, Ending ending) {
    Result result{task.row(of_plugin), ending};
    result.row[key] = text;
    job_.fill_idle_row(result.row, ending);
    if (ending != Ending::done) task.say(text);
    return result;
  };
  if (is_empty(task.problem())) return idle("note", "empty", Ending::done);
  try {
    task.device.select(task.problem());
    if (job_.needs_lock()) task.device.check_fits();
    const Catalog catalog = task.catalog(of_plugin);
    if (of_plugin && catalog.entries().empty()) return job_.run_untaken(task);
    std::optional<DeviceLock> lock;
    if (job_.needs_lock()) {
      lock.emplace(task.device.info().lock_name, [&] {
        has_waited_ = true;
        task.say("waiting for another pooltune to finish with the device");
      });
    }
    return job_.run(task, catalog);
  } catch (const WorkerLost& loss) {
    if (!task.device.plugin()) return idle("error", loss.what(), Ending::no_answer);
    return idle("error", fmt::format("the plugin failed: {}", loss.what()), Ending::finding);
  } catch (const MachineError& error) {
    return idle("error", error.what(), Ending::no_answer);
  }
}

const Json& Campaign::run(size_t index) {
  const Task task = task_at(index);
  if (!rows_.contains(index))
    progress_->begin_step(task_label(task.row(false)), effort_of(task.problem()));
  Result result = attempt(task);
  if (task.named.count > 0) result.row["count"] = task.named.count;
  ending_ = std::max(ending_, result.ending);
  return rows_[index] = std::move(result.row);
}

void Campaign::run_all() {
  for (size_t index = 0; index < size(); ++index) run(index);
}

Json Campaign::take_rows() {
  progress_.reset();
  Json rows = Json::array();
  for (auto& [index, row] : std::exchange(rows_, {})) rows.push_back(std::move(row));
  return rows;
}

void Campaign::warn_if_disturbed() {
  for (const std::unique_ptr<Device>& device : devices_) device->restart();
  // Another pooltune is busy only while this one waits.
  if (has_waited_ || !devices_[0]->info().is_host || !neighbours_.saw_one()) return;
  Progress(0, 0).say(
      "other processes were busy, so times may be too long, above all with several threads; "
      "measure again on a quiet machine (tune needs --retune for that)");
}

Json Campaign::context() const {
  Json devices = Json::array();
  for (const std::unique_ptr<Device>& device : devices_) {
    devices.push_back({{"backend", device->info().backend},
                       {"device", device->info().device_class},
                       {"environment", environment_of(*device, device->plugin().has_value())},
                       {"peers", device->peer_versions()}});
  }
  return {{"date", current_time_text()}, {"devices", devices}};
}

std::map<std::string, std::string> environment_of(const Device& device, bool of_plugin) {
  std::map<std::string, std::string> environment = device.info().environment;
  if (of_plugin) {
    environment["kernels"] = device.plugin().value().digest;
    environment.erase("compiler");
  }
  return environment;
}

}  // namespace pooltune
