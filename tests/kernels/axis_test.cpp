#include "kernels/problem/axis.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "kernels/base/error.h"
#include "kernels/problem/traffic.h"
#include "tests/support/generators.h"

namespace pooltune::testing {
namespace {

TEST(Axis, RoundsAsEachCeilModeSays) {
  const auto out = [](CeilMode mode) {
    return sliding_axis({.in = 2, .kernel = 1, .stride = 2, .ceil_mode = mode}).out;
  };
  EXPECT_EQ(out(CeilMode::floor), 1);
  EXPECT_EQ(out(CeilMode::ceil), 1);
  EXPECT_EQ(out(CeilMode::keep), 2);
}

TEST(Axis, PutsTheOddCellOfSamePaddingAtTheChosenEnd) {
  EXPECT_EQ(sliding_axis({.in = 5, .kernel = 2, .padding = PaddingMode::same_upper}).pad_begin, 0);
  EXPECT_EQ(sliding_axis({.in = 5, .kernel = 2, .padding = PaddingMode::same_lower}).pad_begin, 1);
}

TEST(Axis, HasOneFormForAllSpellings) {
  EXPECT_EQ(adaptive_axis(60, 6), sliding_axis({.in = 60, .kernel = 10, .stride = 10}));
  EXPECT_EQ(global_axis(7),
            sliding_axis({.in = 7, .kernel = 7, .stride = 3, .counting = Counting::full}));
  EXPECT_EQ(sliding_axis({.in = 8, .kernel = 2, .stride = 2, .pad_end = 1}),
            sliding_axis({.in = 8, .kernel = 2, .stride = 2, .ceil_mode = CeilMode::ceil}));
}

TEST(Axis, RefusesWindowsThatDoNotFitOrOverflow) {
  EXPECT_THROW(sliding_axis({.in = 4, .kernel = 5}), InputError);
  EXPECT_THROW(sliding_axis({.in = 4, .kernel = i64{1} << 40, .dilation = i64{1} << 40}),
               InputError);
}

RC_GTEST_PROP(Axis, KnowsItsTapsAsCountingThemDoes, ()) {
  for (const Axis& axis : pick_window_problem().axes) {
    bool has_empty = false;
    for (i64 window = 0; window < axis.out; ++window) {
      const Taps taps = axis.taps(window);
      has_empty |= taps.count == 0;
      RC_ASSERT(taps.count <= axis.max_taps());
      if (axis.adaptive) continue;
      i64 inside = 0;
      for (i64 tap = 0, at = window * axis.stride - axis.pad_begin; tap < axis.kernel;
           ++tap, at += axis.dilation) {
        if (at >= 0 && at < axis.in && inside++ == 0) RC_ASSERT(taps.first == at);
      }
      RC_ASSERT(taps.count == inside);
      RC_ASSERT((inside == axis.kernel) ==
                (window >= axis.interior_begin() && window < axis.interior_end()));
    }
    RC_ASSERT(axis.has_empty_window() == has_empty);
  }
}

TEST(Traffic, LeavesOutRowsThatNoWindowTouchesButNotPartsOfLines) {
  WindowProblem problem;
  problem.axes[1] = sliding_axis({.in = 64, .kernel = 1, .stride = 2});
  problem.axes[2] = sliding_axis({.in = 64, .kernel = 1, .stride = 2});
  EXPECT_NEAR(traffic_of(problem, 64).read[Role::input], 32 * 64 * 4, 32 * 4);
  EXPECT_EQ(traffic_of(problem, 64).written[Role::output], 32 * 32 * 4);
}

}  // namespace
}  // namespace pooltune::testing
