#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <set>

#include "kernels/schedule/backend.h"
#include "kernels/schedule/catalog.h"
#include "tuner/measure/lab.h"
#include "tuner/measure/worker_environment.h"
#include "tuner/worker/run_files.h"

namespace pooltune {

class WorkerProcess;

struct DeviceOptions {
  std::string backend;  // may be empty with a plugin, which then decides
  int index = 0;
  std::string simd;
  int threads = 1;
  bool cold = false;
  std::string plugin;
  bool with_peers = false;  // also load the vendors' CPU libraries, as baselines
  double time_limit = 0;    // for one trial; 0 for one that follows from the problem's size
  double budget = 0;        // for a problem; the checks of very costly ones then keep to it
  std::string executable = "/proc/self/exe";

  bool operator==(const DeviceOptions&) const = default;
};

struct PluginInfo {
  std::string name;
  bool is_baseline = false;
  bool drops_nan = false;
  i64 alignment = 1;
  std::string digest;
};

// A device as the tuner sees it. Drivers, plugins and kernels all live in a worker process, which
// is started again whenever one of them brings it down.
class Device : public Lab {
 public:
  // Throws MachineError if there is no such device, and InputError for a bad plugin.
  explicit Device(DeviceOptions options);
  ~Device() override;

  const DeviceOptions& options() const { return options_; }
  const DeviceInfo& info() const { return info_; }
  int devices_of_backend() const { return devices_; }
  const std::optional<PluginInfo>& plugin() const { return plugin_; }
  const std::map<std::string, std::string>& peer_versions() const { return peer_versions_; }
  // The backend's families, or else the plugin's one, as a candidate. They have no `prepare`.
  std::span<const Family> families(bool of_plugin) const;

  // Makes this the problem that the calls below, and the families' offers, are about.
  void select(const Problem& problem);
  // Throws MachineError, with both sizes, if the problem cannot be timed and checked in memory.
  void check_fits() const;
  // The next call gets a fresh process.
  void restart(CoreOrder order = CoreOrder::forward);

  Outcome sample(const Schedule& schedule, double duration, double cutoff) override;
  Outcome check(const Schedule& schedule, Dataset dataset) override;
  Outcome check_at_length(const Schedule& schedule, double share) override;
  void precompile(std::span<const Schedule> schedules) override;
  // Faults of the files throw.
  Outcome run(const Schedule& schedule, const RunFiles& files);

 private:
  // How far the worker has been set up.
  enum class Stage { none, opened, selected, loaded };

  nlohmann::ordered_json open_worker();
  void reach(Stage stage);
  nlohmann::ordered_json call(const nlohmann::ordered_json& request, double time_limit);
  std::optional<Offer> offer_of(const std::string& family, const Problem& problem);
  bool is_spared(const Schedule& schedule, Dataset dataset) const;
  bool is_vendors(const Schedule& schedule) const;
  bool is_plugins(const Schedule& schedule) const {
    return plugin_ && plugin_->name == schedule.family;
  }
  Outcome prepare(const Schedule& schedule);
  Outcome attempt(const Schedule& schedule, nlohmann::ordered_json request, double time_limit);
  double trial_limit() const;

  DeviceOptions options_;
  DeviceInfo info_;
  int devices_ = 0;
  size_t datasets_ = 0;  // that the worker knows
  std::optional<PluginInfo> plugin_;
  std::map<std::string, std::string> peer_versions_;
  std::vector<Family> families_;
  Problem problem_;
  std::unique_ptr<WorkerProcess> worker_;
  Stage stage_ = Stage::none;
  CoreOrder core_order_ = CoreOrder::forward;
  std::set<std::string> prepared_;
};

// As the constructor, but a plugin that crashes or hangs while it is loaded is an InputError too.
std::unique_ptr<Device> open_device(const DeviceOptions& options);

}  // namespace pooltune
