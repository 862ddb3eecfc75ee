#pragma once

#include "tuner/check/check_job.h"

namespace pooltune {

// `check --baseline`: replays the schedules of saved `bench --json` output, and compares the times.
class BaselineJob : public CheckJob {
 public:
  // `path` is such a file, or a folder of them. Throws InputError.
  BaselineJob(CheckOptions options, const std::string& path);

  void validate(const Task& task) override;
  Result run(const Task& task, const Catalog& catalog) override;

  std::vector<std::string> files() const;
  // For the report's context: the files used, what differs in the environment, and the problems
  // that only one side has.
  Json findings() const;

 private:
  struct Saved {
    std::string name;
    Scope scope;
    std::string key;
    Schedule schedule;
    double time_us;
    double floor_us;
    double spread;
    bool is_wanted = false;
  };

  struct File {
    std::string path;
    Json context;
    std::multimap<std::string, Saved> rows;  // by key
  };

  static File read(const std::string& path);
  File* file_for(const Task& task);
  Saved* saved_for(const Task& task);
  void note_differences(const File& file, const Task& task);
  Result compare(Json row, const Task& task, const Schedule& schedule, const Saved& saved);

  std::string path_;
  bool is_folder_;
  std::vector<File> files_;
  std::map<const Device*, File*> chosen_;
  std::vector<std::string> differences_;
  std::vector<std::string> added_;
};

}  // namespace pooltune
