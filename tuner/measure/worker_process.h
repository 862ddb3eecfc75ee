#pragma once

#include <sys/types.h>

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "kernels/base/error.h"
#include "tuner/measure/worker_environment.h"
#include "tuner/worker/channel.h"

namespace pooltune {

// The worker died, or was killed for taking too long.
class WorkerLost : public MachineError {
 public:
  WorkerLost(bool has_hung, const std::string& reason)
      : MachineError("{}", reason), hung(has_hung) {}

  bool hung;
};

// A running `pooltune worker`. It is killed with this object, or with this process.
class WorkerProcess {
 public:
  WorkerProcess(const std::string& executable, const EnvironmentChanges& environment);
  ~WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  // The processor time of all workers that are running.
  static double seconds_of_all();

  // Throws what the worker threw, or WorkerLost, after which there must be no further call.
  nlohmann::ordered_json call(const nlohmann::ordered_json& request, double time_limit);

 private:
  int reap();

  pid_t pid_ = 0;
  std::optional<Channel> channel_;
};

}  // namespace pooltune
