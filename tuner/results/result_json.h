#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/results/result.h"

namespace pooltune {

// The one place where results become JSON, and come back from it. docs/commands.md lists the
// fields.
nlohmann::ordered_json to_json(const Result& result, ResultKind kind);
nlohmann::ordered_json to_json(const std::vector<Trial>& trials);

// These throw InputError.
Subject subject_from_json(const nlohmann::ordered_json& row);
Times times_from_json(const nlohmann::ordered_json& row);
// Without its key and kinship, which need this build to know the problem.
Record record_from_json(const nlohmann::ordered_json& row);
std::vector<Trial> trials_from_json(const nlohmann::ordered_json& list);
std::map<std::string, double> baselines_from_json(const nlohmann::ordered_json& object);
Environment environment_from_json(const nlohmann::ordered_json& object);
std::set<std::string> texts_from_json(const nlohmann::ordered_json& list);
Doubt doubt_named(std::string_view name);

}  // namespace pooltune
