#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuner/results/record.h"

namespace pooltune {

// Saved `bench --json` output.
struct BaselineFile {
  struct Row {
    Subject subject;
    Schedule schedule;
    Times times;
  };
  // Of one backend's device.
  struct Setting {
    Environment environment;
    std::optional<bool> drops_nan;  // of the plugin, if the file says
  };

  // Throws InputError.
  explicit BaselineFile(std::string file);

  std::string path;
  std::string version;
  std::map<std::string, Setting> settings;  // by backend
  std::multimap<std::string, Row> rows;     // by key
};

// That file, or those of that folder in the order of their names. Throws InputError.
std::vector<BaselineFile> read_baselines(const std::string& path);

}  // namespace pooltune
