#pragma once

#include "tuner/measure/lab.h"

namespace pooltune {

// A schedule and its samples so far.
struct Contender {
  Schedule schedule;
  std::vector<double> samples;
  // Once its samples add up to so many seconds, it sits out: a slow call is a steady one.
  double allowance = 1e9;
  Outcome failure;  // once this is not ok, it takes no further part

  bool is_timed() const { return failure.ok() && !samples.empty(); }
  // Of the samples that were not stalled.
  double seconds() const;
  double spread() const;
  // Beyond what noise would explain, and by enough to matter. Both are timed.
  bool is_clearly_faster_than(const Contender& other) const;
};

// Gives each contender one sample of `duration`. Machines drift, so only times taken in turn can be
// compared. The order and the lengths vary, so that nothing periodic falls into step with them.
void time_in_turn(Lab& lab, std::span<Contender> contenders, double duration);

// The fastest `count` of `schedules` by a few short samples, fastest first, without those that
// fail.
std::vector<Contender> fastest_of(Lab& lab, std::span<const Schedule> schedules, size_t count,
                                  int rounds = 1);

// Null if none has been timed.
const Contender* fastest(std::span<const Contender> contenders);

}  // namespace pooltune
