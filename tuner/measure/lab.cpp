#include "tuner/measure/lab.h"

namespace pooltune {

std::string_view name_of(Status status) {
  constexpr std::array kNames{"ok", "wrong", "crashed", "hung", "refused"};
  return kNames[static_cast<size_t>(status)];
}

Outcome Lab::check_fully(const Schedule& schedule) {
  for (const Dataset dataset : kDatasets) {
    if (Outcome outcome = check(schedule, dataset); !outcome.ok()) return outcome;
  }
  return {};
}

}  // namespace pooltune
