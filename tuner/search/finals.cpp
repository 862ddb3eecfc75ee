#include "tuner/search/finals.h"

#include <algorithm>
#include <cmath>

#include "tuner/base/statistics.h"

namespace pooltune {
namespace {

constexpr double kFinalSampleSeconds = 800e-6;
// A trial this much slower than the best is a finalist all the same.
constexpr double kMargin = 1.35;
// So are the best few within this, whose samples then tell whether the machine is steady.
constexpr size_t kWitnesses = 3;
constexpr double kWidestMargin = 2.5;
// Above this factor between samples of one schedule, the machine is not.
constexpr double kSteadySwing = 1.15;
// A call this long spans the swings by itself.
constexpr double kLongCallSeconds = 5e-3;

// After so many more rounds, finalists that are this much slower than the best are dropped.
struct Heat {
  int rounds;
  double margin;
};
constexpr int kOpeningRounds = 2;
constexpr std::array kSteadyHeats{Heat{0, 1.15}, Heat{3, 1.05}, Heat{6, 1}};
constexpr std::array kSwingingHeats{Heat{6, 1.25}, Heat{8, 1.1}, Heat{12, 1}};

// Orders them, and gives how many are within `margin` of the first.
size_t rank(std::span<Contender> field, double margin) {
  std::vector<std::pair<double, Contender>> scored;
  for (const Contender& contender : field) {
    double score = contender.is_timed() ? 0 : (contender.failure.ok() ? 1e8 : 1e9);
    for (const Contender& other : field) {
      if (contender.is_timed() && other.is_timed())
        score += std::log(pairwise_ratio(contender.samples, other.samples));
    }
    scored.emplace_back(score, contender);
  }
  std::stable_sort(scored.begin(), scored.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  for (size_t i = 0; i < field.size(); ++i) field[i] = std::move(scored[i].second);
  size_t close = 1;
  while (close < field.size() && field[close].is_timed() &&
         pairwise_ratio(field[close].samples, field[0].samples) <= margin)
    ++close;
  return close;
}

// The largest factor between two samples of one schedule. The field is in the trials' order.
double swing_of(std::span<const Contender> field, std::span<const Trial> trials) {
  double swing = 1;
  for (size_t i = 0; i < field.size(); ++i) {
    std::vector<double> samples = field[i].samples;
    samples.push_back(trials[i].outcome.seconds);
    const auto [least, most] = std::minmax_element(samples.begin(), samples.end());
    swing = std::max(swing, *most / *least);
  }
  return swing;
}

}  // namespace

std::vector<Contender> hold_finals(Lab& lab, std::vector<Trial> trials, size_t most,
                                   const std::function<bool()>& has_time) {
  std::erase_if(trials, [](const Trial& trial) { return !trial.outcome.ok(); });
  std::stable_sort(trials.begin(), trials.end(), [](const Trial& a, const Trial& b) {
    return a.outcome.seconds < b.outcome.seconds;
  });
  std::vector<Contender> field;
  if (trials.empty()) return field;
  const double best = trials[0].outcome.seconds;
  const auto admit = [&](size_t count, double margin) {
    while (field.size() < std::min(count, trials.size()) &&
           trials[field.size()].outcome.seconds <= margin * best)
      field.push_back({trials[field.size()].schedule});
  };
  const auto race = [&](size_t running, int rounds) {
    for (; rounds > 0 && running > 1 && has_time(); --rounds)
      time_in_turn(lab, std::span(field).first(running), kFinalSampleSeconds);
  };

  const bool is_short = best < kLongCallSeconds;
  admit(most, kMargin);
  if (is_short) admit(kWitnesses, kWidestMargin);
  race(field.size(), kOpeningRounds);
  const double swing = is_short ? swing_of(field, trials) : 1;
  if (swing > kSteadySwing) admit(most + kWitnesses, std::min(kMargin * swing, kWidestMargin));
  size_t running = field.size();
  for (const Heat& heat : swing > kSteadySwing ? kSwingingHeats : kSteadyHeats) {
    race(running, heat.rounds);
    running = rank(std::span(field).first(running), heat.margin);
  }
  return field;
}

}  // namespace pooltune
