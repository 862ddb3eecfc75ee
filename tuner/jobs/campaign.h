#pragma once

#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/database/record.h"
#include "tuner/measure/device.h"
#include "tuner/measure/machine_noise.h"
#include "tuner/report/progress.h"

namespace pooltune {

// How a command ends. Where several apply, the later outranks the earlier.
enum class Ending { done, no_answer, finding };

int exit_code_of(Ending ending);

struct Result {
  Json row;
  Ending ending = Ending::done;
};

// One problem on one device, for which the device's lock is held.
struct Task {
  const NamedProblem& named;
  Device& device;
  const Progress& progress;

  const Problem& problem() const { return named.problem; }
  // The ways to run it with the backend's own kernels, or with the plugin's.
  Catalog catalog(bool of_plugin) const { return {device.families(of_plugin), named.problem, {}}; }
  Scope scope(bool of_plugin) const;
  Json row(bool of_plugin) const { return row_of(named.name, named.problem, scope(of_plugin)); }
  void say(const std::string& message) const;
};

// What a command does to each problem.
class Job {
 public:
  virtual ~Job() = default;

  // Whether the job is about the device's plugin, and not about our own kernels.
  virtual bool is_about_plugin(const Device& device) const { return device.plugin().has_value(); }
  // Throws InputError for what it will not be able to do. Called for all tasks before any is run.
  virtual void validate(const Task& /*task*/) {}
  // The problem is not empty, and some family takes it.
  virtual Result run(const Task& task, const Catalog& catalog) = 0;
  // For a problem that the plugin does not take.
  virtual Result run_untaken(const Task& task);
  // Completes the row of a task that was not run: it had nothing to do, or it ended in an error.
  virtual void fill_idle_row(Json& row, Ending ending) const = 0;
  virtual bool needs_lock() const { return true; }
};

// A job over all problems on all chosen devices. A problem that the machine cannot answer gets an
// "error" in its row, and the others still run.
class Campaign {
 public:
  // With no backend in `options`, it takes all that have the device and, if `family` is not empty,
  // that family. Validates everything.
  Campaign(std::vector<NamedProblem> problems, const DeviceOptions& options,
           const std::string& family, Job& job);

  size_t size() const { return devices_.size() * problems_.size(); }
  const std::vector<std::unique_ptr<Device>>& devices() const { return devices_; }
  // A task's row before it is run.
  Json blank_row(size_t index) const;

  // Gives the row, which replaces that of an earlier run of the task.
  const Json& run(size_t index);
  void run_all();

  // The rows of the tasks that have run.
  Json take_rows();
  Ending ending() const { return ending_; }
  Json context() const;
  // Ends the workers, and says so if other processes were busy enough to disturb the times.
  void warn_if_disturbed();

 private:
  Task task_at(size_t index) const;
  Result attempt(const Task& task);

  NeighbourWatch neighbours_;
  bool has_waited_ = false;
  std::vector<NamedProblem> problems_;
  std::vector<std::unique_ptr<Device>> devices_;
  Job& job_;
  std::optional<Progress> progress_;
  std::map<size_t, Json> rows_;
  Ending ending_ = Ending::done;
};

// What times on this device depend on, apart from the problem and the schedule.
std::map<std::string, std::string> environment_of(const Device& device, bool of_plugin);

}  // namespace pooltune
