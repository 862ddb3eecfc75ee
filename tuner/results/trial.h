#pragma once

#include <optional>
#include <string>

#include "kernels/schedule/schedule.h"

namespace pooltune {

enum class Status {
  ok,
  wrong,  // its results differ from the reference's, or it changed memory that is not its own
  crashed,
  hung,
  refused,  // the device or a library would not prepare it
};

std::string_view name_of(Status status);

// What came of running a schedule.
struct Outcome {
  Status status = Status::ok;
  double seconds = 0;  // per call, if it was timed
  std::string reason;

  bool ok() const { return status == Status::ok; }
};

struct Trial {
  Schedule schedule;
  Outcome outcome;
  bool is_finalist = false;
};

// "rows:threads=2 is wrong: on random data, …"
std::string describe_failure(const Schedule& schedule, const Outcome& outcome);

// From narrowest to widest.
enum class Strategy { random, automatic, exhaustive };

std::string_view name_of(Strategy strategy);
std::optional<Strategy> strategy_named(std::string_view name);

}  // namespace pooltune
