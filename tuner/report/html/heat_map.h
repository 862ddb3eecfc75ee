#pragma once

#include <string>
#include <vector>

#include "tuner/results/trial.h"

namespace pooltune::html {

// A grid for each family, best first, with a cell for each trial: its time over the winner's.
std::string heat_maps(const std::vector<Trial>& trials, const std::string& winner);

}  // namespace pooltune::html
