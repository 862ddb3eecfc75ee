#pragma once

#include <functional>

#include "tuner/measure/in_turn.h"

namespace pooltune {

// Times the best few of some trials again and in turn, since one short sample may have been lucky.
// Gives them fastest first, and those that failed last. It stops early once `has_time` says no.
std::vector<Contender> hold_finals(Lab& lab, std::vector<Trial> trials, size_t most,
                                   const std::function<bool()>& has_time);

}  // namespace pooltune
