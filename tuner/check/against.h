#pragma once

#include "tuner/check/check_job.h"

namespace pooltune {

// `check --against`: times this side in turn with an older pooltune executable or plugin.
class AgainstJob : public CheckJob {
 public:
  // Throws InputError if `old_path` cannot be read.
  AgainstJob(CheckOptions options, Shelf& shelf, std::string old_path);

  void validate(const Task& task) override { old_device(task.device); }
  Result run(const Task& task, const Catalog& catalog) override;
  Result run_untaken(const Task& task) override;

 private:
  Device& old_device(const Device& current);
  Result duel(Result result, const Task& task, const Schedule& schedule,
              const Schedule& old_schedule, const Stopwatch& clock);

  Shelf& shelf_;
  std::string old_path_;
  bool is_executable_;
  std::map<const Device*, std::unique_ptr<Device>> old_devices_;
};

}  // namespace pooltune
