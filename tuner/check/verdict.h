#pragma once

#include <optional>
#include <string_view>
#include <vector>

// How times become verdicts. A threshold is a share, such as 0.1.
#include "tuner/results/result.h"

namespace pooltune {

// A sequential test on pairs of times that were taken back to back. Each pair counts +1 if the new
// side is over the threshold and −1 if not, so that no outlier weighs more than any other pair.
class Duel {
 public:
  explicit Duel(double threshold) : threshold_(threshold) {}

  void add(double old_seconds, double new_seconds);
  // Nothing while more pairs could decide it.
  std::optional<Verdict> verdict() const;

  const std::vector<double>& old_seconds() const { return old_; }
  const std::vector<double>& new_seconds() const { return new_; }
  // The median of new ÷ old.
  double ratio() const;

 private:
  double threshold_;
  int score_ = 0;
  std::vector<double> old_;
  std::vector<double> new_;
};

// What a new time is compared with when the old side cannot be run again.
struct SavedComparison {
  double saved_seconds = 0;
  std::vector<double> seconds;  // one from each of several fresh processes
  // The factor by which this machine alone may have changed a time since it was saved.
  double drift = 1;
};

Verdict judge(const SavedComparison& comparison, double threshold);

}  // namespace pooltune
