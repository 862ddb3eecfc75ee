#include "tuner/search/search.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <set>

#include "tests/support/generators.h"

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
      lab.wrong[schedule.text()] = kDatasets[pick_between(0, 3)];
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

}  // namespace
}  // namespace pooltune::testing
