#include "tuner/results/trial.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>

namespace pooltune {
namespace {

constexpr auto kStrategyNames = std::to_array<std::string_view>({"random", "auto", "exhaustive"});

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array kNames{"ok", "wrong", "crashed", "hung", "refused"};
  return kNames[static_cast<size_t>(status)];
}

std::string describe_failure(const Schedule& schedule, const Outcome& outcome) {
  const std::string_view verb =
      outcome.status == Status::wrong ? "is " : (outcome.status == Status::refused ? "was " : "");
  return fmt::format("{} {}{}: {}", schedule.text(), verb, name_of(outcome.status), outcome.reason);
}

std::string_view name_of(Strategy strategy) {
  return kStrategyNames[static_cast<size_t>(strategy)];
}

std::optional<Strategy> strategy_named(std::string_view name) {
  const auto* found = std::find(kStrategyNames.begin(), kStrategyNames.end(), name);
  if (found == kStrategyNames.end()) return std::nullopt;
  return static_cast<Strategy>(found - kStrategyNames.begin());
}

}  // namespace pooltune
