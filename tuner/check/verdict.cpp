#include "tuner/check/verdict.h"

#include <algorithm>
#include <array>

#include "tuner/base/statistics.h"

namespace pooltune {
namespace {

// Failing takes more evidence than passing, since a false alarm costs a person's time.
constexpr int kPassScore = -4;
constexpr int kFailScore = 8;
constexpr size_t kMostPairs = 40;
// Times that look well over the threshold are worth waiting for a quieter moment.
constexpr size_t kMostSuspectPairs = 200;

double least(const std::vector<double>& values) {
  return *std::min_element(values.begin(), values.end());
}

}  // namespace

void Duel::add(double old_seconds, double new_seconds) {
  old_.push_back(old_seconds);
  new_.push_back(new_seconds);
  score_ += new_seconds > (1 + threshold_) * old_seconds ? 1 : -1;
}

double Duel::ratio() const {
  std::vector<double> ratios;
  for (size_t i = 0; i < old_.size(); ++i) ratios.push_back(new_[i] / old_[i]);
  return median(ratios);
}

std::optional<Verdict> Duel::verdict() const {
  if (old_.empty()) return std::nullopt;
  // Noise only ever adds time, so a real change also shows between the two sides' best times.
  const double best_ratio = least(new_) / least(old_);
  if (score_ >= kFailScore && best_ratio > 1 + threshold_ / 2) return Verdict::slower;
  if (score_ <= kPassScore) {
    return std::max(ratio(), best_ratio) * (1 + threshold_) < 1 ? Verdict::faster : Verdict::ok;
  }
  if (old_.size() < (ratio() > 1 + 2 * threshold_ ? kMostSuspectPairs : kMostPairs))
    return std::nullopt;
  return std::max(ratio(), best_ratio) <= 1 + threshold_ ? Verdict::ok : Verdict::inconclusive;
}

Verdict judge(const SavedComparison& comparison, double threshold) {
  const double best = least(comparison.seconds) / comparison.saved_seconds;
  const double typical = median(comparison.seconds) / comparison.saved_seconds;
  // The saved time came from one process, which may have been as lucky as the best of these.
  const double noise =
      std::max(comparison.drift, quantile(comparison.seconds, 0.25) / least(comparison.seconds));
  if (best > (1 + threshold) * noise) return Verdict::slower;
  // One lucky process is no proof either.
  if (best > 1 + threshold || typical > (1 + threshold) * noise) return Verdict::inconclusive;
  return typical * (1 + threshold) * noise < 1 ? Verdict::faster : Verdict::ok;
}

}  // namespace pooltune
