#pragma once

#include "tuner/check/baseline_file.h"
#include "tuner/check/check_job.h"

namespace pooltune {

// `check --baseline`: replays the schedules of saved `bench --json` output, under the conditions
// that it was saved under, and compares the times.
class BaselineJob : public CheckJob {
 public:
  // About the run as a whole.
  struct Findings {
    std::set<std::string> baselines;  // the files that were used
    std::vector<std::string> differences;
    std::vector<std::string> added;
    std::vector<std::string> missing;
  };

  // `path` is such a file, or a folder of them. Throws InputError.
  BaselineJob(CheckOptions options, const std::string& path);

  DeviceOptions options_for(const Device& device) override;
  void validate(const Task& task) override;
  void validate_all() override;
  Result run(const Task& task, const Catalog& catalog) override;
  Result run_untaken(const Task& task) override;

  std::vector<std::string> files() const;
  const Findings& findings() const { return findings_; }

 private:
  // The saved times that one backend is compared with.
  struct Match {
    const BaselineFile* file;
    Scope scope;
  };

  const Match* match_for(const Device& device) const;
  std::optional<BaselineFile::Row> saved_for(const Task& task) const;
  void note_differences(const Match& match, const Device& device);
  Result compare(Result result, const Task& task, const Schedule& schedule,
                 const BaselineFile::Row& saved);

  std::string path_;
  std::vector<BaselineFile> files_;
  std::map<std::string, Match> matches_;  // by backend
  std::set<std::string> wanted_keys_;
  bool has_any_times_ = false;
  Findings findings_;
};

}  // namespace pooltune
