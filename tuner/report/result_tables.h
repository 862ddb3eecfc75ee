#pragma once

#include <string>

#include "tuner/results/result.h"

namespace pooltune {

// Results as a person reads them: a table per device, and a summary.
std::string result_tables(ResultKind kind, const Results& results, bool colour);

// One record, with its search and every trial.
std::string record_details(const Result& record, bool colour);

// Three digits of a number above 0, and else "-".
std::string figure_text(double value);

}  // namespace pooltune
