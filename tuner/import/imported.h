#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "tuner/config/config.h"

namespace pooltune {

// The layers found in another program's file, and those that had to be left out.
class Imported {
 public:
  enum class Repeats { counted, kept_apart };

  Imported(std::string file, Repeats repeats) : file_(std::move(file)), repeats_(repeats) {}

  // `place` says where in the file it is. A config that we refuse is skipped with that reason.
  void add(const std::string& place, const std::string& name, const nlohmann::ordered_json& config,
           i64 count = 1);
  void skip(const std::string& place, const std::string& reason);

  const std::vector<NamedProblem>& problems() const { return problems_; }
  // A line for each layer that was left out, or else one if the file has none at all.
  std::vector<std::string> remarks() const;

 private:
  std::string file_;
  Repeats repeats_;
  std::vector<NamedProblem> problems_;
  std::map<std::string, size_t> places_;  // by key
  std::vector<std::string> skipped_;
};

// A config of these problems, one to a line.
std::string config_text(const std::vector<NamedProblem>& problems);

}  // namespace pooltune
