#include "tuner/measure/in_turn.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "tuner/base/statistics.h"

namespace pooltune {

namespace {

// A thread that loses its core to another process stalls for milliseconds, and on a busy machine
// that can hit most samples. No drift makes the same call three times as long.
std::vector<double> without_stalls(std::vector<double> samples) {
  const double limit = 3 * *std::min_element(samples.begin(), samples.end());
  std::erase_if(samples, [&](double seconds) { return seconds > limit; });
  return samples;
}

}  // namespace

double Contender::seconds() const { return median(without_stalls(samples)); }

double Contender::spread() const { return pooltune::spread(without_stalls(samples)); }

bool Contender::is_clearly_faster_than(const Contender& other) const {
  return 1.03 * pairwise_ratio(samples, other.samples) < 1 &&
         share_of_wins(samples, other.samples) >= 0.8;
}

void time_in_turn(Lab& lab, std::span<Contender> contenders, double duration) {
  static std::minstd_rand draws;
  std::vector<Contender*> order;
  for (Contender& contender : contenders) order.push_back(&contender);
  std::shuffle(order.begin(), order.end(), draws);
  for (Contender* next : order) {
    Contender& contender = *next;
    if (!contender.failure.ok() ||
        std::reduce(contender.samples.begin(), contender.samples.end()) > contender.allowance)
      continue;
    const Outcome outcome =
        lab.sample(contender.schedule, duration * std::uniform_real_distribution(0.5, 1.5)(draws),
                   Lab::kNoCutoff);
    if (outcome.ok()) {
      contender.samples.push_back(outcome.seconds);
    } else {
      contender.failure = outcome;
    }
  }
}

std::vector<Contender> fastest_of(Lab& lab, std::span<const Schedule> schedules, size_t count,
                                  int rounds) {
  constexpr double kDuration = 300e-6;
  lab.precompile(schedules);
  std::vector<Contender> all;
  for (const Schedule& schedule : schedules)
    all.push_back({.schedule = schedule, .allowance = 10e-3});
  for (int round = 0; round < rounds; ++round) time_in_turn(lab, all, kDuration);
  std::erase_if(all, [](const Contender& contender) { return !contender.is_timed(); });
  std::sort(all.begin(), all.end(),
            [](const Contender& a, const Contender& b) { return a.seconds() < b.seconds(); });
  all.resize(std::min(count, all.size()));
  return all;
}

const Contender* fastest(std::span<const Contender> contenders) {
  const Contender* best = nullptr;
  for (const Contender& contender : contenders) {
    if (contender.is_timed() && (best == nullptr || contender.seconds() < best->seconds()))
      best = &contender;
  }
  return best;
}

}  // namespace pooltune
