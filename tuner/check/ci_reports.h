#pragma once

#include <string>
#include <vector>

#include "tuner/results/result.h"

namespace pooltune {

// The results of `check`, for a CI system. `remarks` are lines about the run as a whole.
std::string junit_report(const Results& results);
std::string markdown_report(const Results& results, const std::vector<std::string>& remarks);

// "2 slower, 28 ok"
std::string count_verdicts(const Results& results);

}  // namespace pooltune
