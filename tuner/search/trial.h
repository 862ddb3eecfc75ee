#pragma once

#include <optional>

#include "tuner/measure/lab.h"

namespace pooltune {

// From narrowest to widest.
enum class Strategy { random, automatic, exhaustive };

std::string_view name_of(Strategy strategy);
std::optional<Strategy> strategy_named(std::string_view name);

struct Trial {
  Schedule schedule;
  Outcome outcome;
  bool is_finalist = false;
};

}  // namespace pooltune
