#include "tuner/measure/lab.h"

namespace pooltune {

Outcome Lab::check_fully(const Schedule& schedule) {
  for (const Dataset dataset : kDatasets) {
    if (Outcome outcome = check(schedule, dataset); !outcome.ok()) return outcome;
  }
  return check_at_length(schedule, 1);
}

}  // namespace pooltune
