#include "tuner/check/verdict.h"

#include <gtest/gtest.h>

#include <functional>

#include "tuner/base/statistics.h"
#include "tuner/measure/in_turn.h"

namespace pooltune {
namespace {

TEST(Statistics, IgnoreOutliers) {
  EXPECT_EQ(median({4, 1, 1000, 2}), 3);
  EXPECT_EQ(spread({9, 10, 11, 1000, 0}), 0.1);
  EXPECT_DOUBLE_EQ(geometric_mean(std::vector{2.0, 8.0}), 4);
}

TEST(Contender, LeavesStalledSamplesOut) {
  const Contender contender{.samples = {4000, 10, 8000, 12, 4000}};
  EXPECT_EQ(contender.seconds(), 11);
  EXPECT_LT(contender.spread(), 0.1);
}

// The verdict, and the pairs it took, when the old side always takes 1.
std::pair<Verdict, int> duel_with(const std::function<double(int)>& new_seconds) {
  Duel duel(0.1);
  int pairs = 0;
  while (!duel.verdict()) duel.add(1, new_seconds(pairs++));
  return {*duel.verdict(), pairs};
}

TEST(Duel, DecidesClearCasesQuickly) {
  EXPECT_EQ(duel_with([](int) { return 1.05; }), std::pair(Verdict::ok, 4));
  EXPECT_EQ(duel_with([](int) { return 0.8; }), std::pair(Verdict::faster, 4));
  EXPECT_EQ(duel_with([](int) { return 1.25; }), std::pair(Verdict::slower, 8));
}

TEST(Duel, IsNotSwayedByNoise) {
  EXPECT_EQ(duel_with([](int pair) { return pair < 3 ? 50 : 1; }).first, Verdict::ok);
  // A kernel that was once as fast as before has not become slower.
  EXPECT_EQ(duel_with([](int pair) { return pair == 0 ? 1 : 2; }),
            std::pair(Verdict::inconclusive, 200));
}

TEST(SavedComparison, IsInconclusiveWhereTheMachineCouldExplainIt) {
  EXPECT_EQ(judge({1, {1.3, 1.31, 1.3}, 1.02}, 0.1), Verdict::slower);
  EXPECT_EQ(judge({1, {1.3, 1.31, 1.3}, 1.5}, 0.1), Verdict::inconclusive);
  EXPECT_EQ(judge({1, {1.3, 1.9, 2}, 1.02}, 0.1), Verdict::inconclusive);
  EXPECT_EQ(judge({1, {1.05, 1.9, 2}, 1.02}, 0.1), Verdict::inconclusive);
  EXPECT_EQ(judge({1, {1.05, 1.08, 2}, 1.02}, 0.1), Verdict::ok);
  EXPECT_EQ(judge({1, {0.5, 0.5, 0.5}, 1.02}, 0.1), Verdict::faster);
}

}  // namespace
}  // namespace pooltune
