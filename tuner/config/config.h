#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "kernels/problem/problem.h"
#include "tuner/config/narrowing.h"

namespace pooltune {

inline constexpr i64 kMaxConfigBytes = 16 << 20;
inline constexpr i64 kMaxProblems = 100'000;
// In one config, over all its problems: their offsets have to be worked out to size them.
inline constexpr i64 kMaxSequences = 1 << 26;

// A problem as the user asked for it.
struct NamedProblem {
  std::string name;
  Problem problem;
  std::shared_ptr<const Narrowing> space = std::make_shared<Narrowing>();
  i64 count = 0;                     // how often a model has this layer; 0 if a config does not say
  std::string origin;                // the file and the place in it, for messages
  std::vector<std::string> aliases;  // the names of other layers that are the same problem
};

// Every problem of a config, with its sweeps expanded. Throws InputError.
std::vector<NamedProblem> read_config(const nlohmann::ordered_json& config,
                                      const std::string& file);

// The inverse of to_config.
Problem read_problem(const nlohmann::ordered_json& config);

Narrowing read_narrowing(const nlohmann::ordered_json& space);
nlohmann::ordered_json to_config(const Narrowing& space);

}  // namespace pooltune
