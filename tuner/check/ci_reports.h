#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

// The rows of `check`, for a CI system. `remarks` are lines about the run as a whole.
namespace pooltune {

// An inconclusive row is a skipped test, unless `inconclusive_fails`.
std::string junit_report(const nlohmann::ordered_json& rows, bool inconclusive_fails);
std::string markdown_report(const nlohmann::ordered_json& rows,
                            const std::vector<std::string>& remarks);

// "2 slower, 28 ok"
std::string count_verdicts(const nlohmann::ordered_json& rows);

}  // namespace pooltune
