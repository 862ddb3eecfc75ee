#pragma once

#include "tuner/config/config.h"
#include "tuner/measure/device.h"
#include "tuner/report/progress.h"
#include "tuner/results/result.h"

namespace pooltune {

// One problem on one device, for which the device's lock is held.
struct Task {
  const NamedProblem& named;
  Device& device;
  const Progress& progress;

  const Problem& problem() const { return named.problem; }
  // The ways to run it with the backend's own kernels, or with the plugin's.
  Catalog catalog(bool of_plugin) const { return {device.families(of_plugin), named.problem, {}}; }
  Scope scope(bool of_plugin) const;
  Subject subject(bool of_plugin) const;
  void say(const std::string& message) const;
};

// What a command does to each problem.
class Job {
 public:
  virtual ~Job() = default;

  // Whether the job is about the device's plugin, and not about our own kernels.
  virtual bool is_about_plugin(const Device& device) const { return device.plugin().has_value(); }
  // The options to work under, where they are not those that the device was opened with.
  virtual DeviceOptions options_for(const Device& device) { return device.options(); }
  // Throws InputError for what it will not be able to do. Called for all tasks before any is run.
  virtual void validate(const Task& /*task*/) {}
  // Called once they all have been.
  virtual void validate_all() {}
  // The problem is not empty, and some family takes it.
  virtual Result run(const Task& task, const Catalog& catalog) = 0;
  // For a problem that the plugin does not take.
  virtual Result run_untaken(const Task& task);

  virtual bool needs_lock() const { return true; }
};

// A job over all problems on all chosen devices. A problem that the machine cannot answer gets an
// error in its result, and the others still run.
class Campaign {
 public:
  // With no backend in `options`, it takes all that have the device and, if `family` is not empty,
  // that family. Validates everything.
  Campaign(std::vector<NamedProblem> problems, const DeviceOptions& options,
           const std::string& family, Job& job);

  size_t size() const { return devices_.size() * problems_.size(); }
  const std::vector<std::unique_ptr<Device>>& devices() const { return devices_; }
  Subject subject(size_t index) const;
  // Gives the result, which replaces that of an earlier run of the task.
  const Result& run(size_t index);
  void run_all();

  // Those of the tasks that have run.
  Results take_results();
  Ending ending() const { return ending_; }

 private:
  Task task_at(size_t index) const;
  Result attempt(const Task& task);

  std::vector<NamedProblem> problems_;
  std::vector<std::unique_ptr<Device>> devices_;
  Job& job_;
  std::optional<Progress> progress_;
  std::map<size_t, Result> results_;
  Ending ending_ = Ending::done;
};

// What times on this device depend on, apart from the problem and the schedule.
Environment environment_of(const Device& device, bool of_plugin);

}  // namespace pooltune
