#pragma once

#include <span>

#include "tuner/results/record.h"

namespace pooltune::html {

// The report: one page that loads nothing and runs no script. The records have their trials.
std::string page(std::span<const Record> records);

}  // namespace pooltune::html
