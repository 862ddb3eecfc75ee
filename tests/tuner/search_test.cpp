#include "tuner/search/search.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <set>

#include "tests/support/generators.h"
#include "tuner/search/finals.h"

namespace pooltune::testing {
namespace {

// Two families of 8 × 8 schedules, whose times form bowls around `best`; the second is slower.
class FakeLab : public Lab {
 public:
  Outcome sample(const Schedule& schedule, double /*duration*/, double /*cutoff*/) override {
    if (crashing.contains(schedule.text())) return {Status::crashed};
    const double jitter = 1 + noise * static_cast<double>(random_bits(0, samples_++) % 100) / 100;
    return {.seconds = seconds(schedule) * jitter};
  }
  Outcome check(const Schedule& schedule, Dataset dataset) override {
    const auto found = wrong.find(schedule.text());
    return {found != wrong.end() && found->second == dataset ? Status::wrong : Status::ok};
  }
  void precompile(std::span<const Schedule> /*schedules*/) override {}

  double seconds(const Schedule& schedule) const {
    const i64 steps = std::abs(schedule.settings.at("a") - best.settings.at("a")) +
                      std::abs(schedule.settings.at("b") - best.settings.at("b"));
    return (schedule.family == best.family ? 1e-3 : 5e-3) * (1 + 0.1 * static_cast<double>(steps));
  }

  static Field field() {
    const Offer offer{{{{"a", {1, 2, 3, 4, 5, 6, 7, 8}}, {"b", {1, 2, 3, 4, 5, 6, 7, 8}}}},
                      {{"a", 1}, {"b", 1}}};
    return {{{"first", offer}, {"second", offer}}};
  }

  Schedule best{"second", {{"a", 6}, {"b", 3}}};
  double noise = 0;
  std::set<std::string> crashing;
  std::map<std::string, Dataset> wrong;

 private:
  u64 samples_ = 0;
};

struct Found {
  std::optional<Schedule> winner;
  size_t trials;
};

Found search(FakeLab& lab, Strategy strategy, double floor = 0, std::vector<Trial> earlier = {}) {
  const Field field = FakeLab::field();
  Explorer explorer(lab, std::move(earlier), {});
  const std::optional<Schedule> winner = Search(lab, field, explorer, {strategy}).run(floor);
  return {winner, explorer.trials().size()};
}

RC_GTEST_PROP(Search, AutoFindsTheBestThroughNoiseInAThirdOfTheSpace, ()) {
  FakeLab lab;
  lab.best = {pick({"first", "second"}), {{"a", pick_between(1, 8)}, {"b", pick_between(1, 8)}}};
  lab.noise = 0.03;
  const Found found = search(lab, Strategy::automatic);
  RC_ASSERT(found.winner == lab.best);
  RC_ASSERT(found.trials <= 128U / 3);
}

RC_GTEST_PROP(Search, TheWinnerIsNeverOneThatFails, ()) {
  FakeLab lab;
  double best_right = Explorer::kNever;
  const i64 right_in_100 = pick<i64>({0, 2, 50});
  for (const Schedule& schedule : FakeLab::field().schedules()) {
    if (pick_between(0, 99) < right_in_100) {
      best_right = std::min(best_right, lab.seconds(schedule));
    } else if (pick({false, true})) {
      lab.crashing.insert(schedule.text());
    } else {
      lab.wrong[schedule.text()] = kDatasets[pick_between(0, kDatasets.size() - 1)];
    }
  }
  const Strategy strategy = pick({Strategy::automatic, Strategy::exhaustive, Strategy::random});
  const std::optional<Schedule> winner = search(lab, strategy).winner;
  RC_ASSERT(winner.has_value() == (best_right < Explorer::kNever));
  if (!winner) return;
  RC_ASSERT(!lab.crashing.contains(winner->text()) && !lab.wrong.contains(winner->text()));
  if (strategy == Strategy::exhaustive) RC_ASSERT(lab.seconds(*winner) == best_right);
}

TEST(Search, AutoStopsAtTheFloor) {
  FakeLab lab;
  lab.best = {"first", {{"a", 1}, {"b", 1}}};
  EXPECT_EQ(search(lab, Strategy::automatic, 1e-3).trials, 1U);
}

TEST(Search, ALuckySampleDoesNotWin) {
  FakeLab lab;
  const Trial lucky{{"second", {{"a", 6}, {"b", 5}}}, {.seconds = 0.9e-3}};
  EXPECT_EQ(search(lab, Strategy::exhaustive, 0, {lucky}).winner, lab.best);
}

// A machine that is half as fast for half of each period. Samples take their duration of its time.
class SwingingLab : public FakeLab {
 public:
  SwingingLab(double period, double start) : period_(period), now_(start) {}

  Outcome sample(const Schedule& schedule, double duration, double /*cutoff*/) override {
    constexpr int kSlices = 20;
    double work = 0;
    for (int slice = 0; slice < kSlices; ++slice, now_ += duration / kSlices)
      work += std::fmod(now_, period_) < period_ / 2 ? 1 : 0.5;
    return {.seconds = seconds(schedule) / 100 * kSlices / work};
  }

 private:
  double period_;
  double now_;
};

TEST(Finals, AreNotSwayedByAMachineWhoseSpeedSwings) {
  for (const double period : {5e-3, 8e-3, 10e-3, 12e-3, 16e-3, 20e-3}) {
    int upsets = 0;
    for (int run = 0; run < 100; ++run) {
      SwingingLab lab(period, period * run / 100);
      // Its rivals are 20% and 30% slower.
      std::vector<Trial> trials;
      for (const i64 a : {4, 6, 3, 8})
        trials.push_back({{"second", {{"a", a}, {"b", 3}}}, {.seconds = 1e-5}});
      upsets +=
          hold_finals(lab, trials, 4, [] { return true; }).front().schedule == lab.best ? 0 : 1;
    }
    EXPECT_LE(upsets, 5) << period;
  }
}

}  // namespace
}  // namespace pooltune::testing
