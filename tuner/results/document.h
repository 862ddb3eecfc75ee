#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

// {"format_version": 1, "context": {…}, "results": […]}, which every command's --json prints.
#include "tuner/results/result.h"

namespace pooltune {

// One row to a line, so that two documents make a readable diff. The context gains the version.
std::string results_document(const nlohmann::ordered_json& context,
                             const nlohmann::ordered_json& rows);

std::string results_document(const nlohmann::ordered_json& context, ResultKind kind,
                             const Results& results);

// Throws InputError, naming the file, if it is no such document or of a later format.
nlohmann::ordered_json read_results_document(const std::string& path);

}  // namespace pooltune
