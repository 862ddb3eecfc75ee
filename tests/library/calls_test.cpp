#include <gmock/gmock.h>
#include <pooltune/pooltune.h>

#include <atomic>
#include <cmath>
#include <thread>

#include "kernels/base/error.h"
#include "kernels/problem/to_c.h"
#include "kernels/schedule/catalog.h"
#include "tests/support/fenced_tensors.h"
#include "tests/support/generators.h"
#include "tests/support/host.h"
#include "tests/support/planned.h"
#include "tuner/verify/workbench.h"

namespace pooltune::testing {
namespace {

using ::testing::HasSubstr;

void run_backwards(void* calls, int tasks, pooltune_task task, const void* context) {
  ++*static_cast<std::atomic<int>*>(calls);
  while (tasks > 0) task(context, --tasks);
}

TEST(Library, MatchesTheReferenceOnRandomProblemsAndSchedules) {
  std::atomic<int> pool_calls = 0;
  int with_workspace = 0;
  EXPECT_TRUE(rc::check([&] {
    for (int i = 0; i < 4; ++i) {
      const Problem problem = pick_problem();
      const auto space = Catalog(host().families, problem, {3}).schedules(Purpose::candidate);
      const std::string schedule = space[pick_between(0, std::ssize(space) - 1)].text();
      const pooltune_entry entry{
          "", POOLTUNE_CPU, host().info().device_class.c_str(), 3, 0, schedule.c_str(),
          1,  to_c(problem)};
      const pooltune_table table{POOLTUNE_TABLE_FORMAT, "", 1, &entry};
      Planned plan(entry.problem, &table);
      RC_ASSERT(plan.info().source == POOLTUNE_FROM_TUNED);
      RC_ASSERT(plan.info().output_bytes ==
                static_cast<size_t>(operands_of(problem)[Role::output].bytes()));
      with_workspace += plan.info().workspace_bytes > 0 ? 1 : 0;
      plan.is_given_workspace = i % 2 == 0;
      plan.parallel_for = run_backwards;
      plan.pool = &pool_calls;
      run_between_fences(problem, plan);
      RC_ASSERT(Workbench(host(), problem).check(plan, Dataset::random).value_or("") == "");
    }
  }));
  EXPECT_GT(pool_calls, 0);
  EXPECT_GT(with_workspace, 0);
}

TEST(Library, SharesOnePlanBetweenThreads) {
  const Problem problem =
      problem_of(R"({"op": "roi_align", "shape": [2, 8, 20, 20], "rois": 50, "output_size": 7})");
  const Planned shared(to_c(problem));
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      Workbench workbench(host(), problem);
      for (int call = 0; call < 20; ++call) {
        EXPECT_EQ(workbench.check(shared, Dataset::random), std::nullopt);
        EXPECT_STREQ(Planned(to_c(problem)).info().schedule, shared.info().schedule);
      }
    });
  }
}

TEST(Library, DescribesWindowsAsConfigsDo) {
  const auto expect_same = [](const pooltune_window& window, const char* config) {
    pooltune_problem described;
    ASSERT_EQ(pooltune_describe_window(&window, &described), POOLTUNE_OK) << pooltune_last_error();
    const pooltune_problem wanted = to_c(problem_of(config));
    EXPECT_EQ(std::memcmp(described.axes, wanted.axes, sizeof(wanted.axes)), 0) << config;
    EXPECT_EQ(described.p, wanted.p);
  };
  const pooltune_window global{
      POOLTUNE_AVG_POOL, POOLTUNE_F32, POOLTUNE_CHANNELS_FIRST, 2, 1, 3, {9, 12}};
  expect_same(global, R"({"op": "avg_pool", "shape": [1, 3, 9, 12], "global": true})");
  pooltune_window window = global;
  window.output_size[0] = 4;
  expect_same(window, R"({"op": "avg_pool", "shape": [1, 3, 9, 12], "output_size": [4, 1]})");
  window = global;
  window.kernel[0] = window.kernel[1] = 3;
  window.dilation[1] = 2;
  window.pad_begin[0] = 1;
  window.ceil_mode = POOLTUNE_CEIL;
  window.count_include_pad = POOLTUNE_COUNT_PADDED;
  expect_same(window, R"({"op": "avg_pool", "shape": [1, 3, 9, 12], "kernel": 3, "dilation": [1, 2],
                          "padding": [[1, 0], 0], "ceil_mode": true, "count_include_pad": true})");
}

TEST(Library, TakesOrRefusesAnyBytesAsAProblem) {
  int refused = 0;
  EXPECT_TRUE(rc::check([&] {
    for (int i = 0; i < 20; ++i) {
      pooltune_problem problem = to_c(pick_problem());
      const i64 odd = pick<i64>({-1, 0, 99, INT64_MAX, INT64_MIN});
      std::memcpy(reinterpret_cast<char*>(&problem) + 8 * pick_between(0, sizeof(problem) / 8 - 1),
                  &odd, 8);
      pooltune_plan* plan = nullptr;
      const pooltune_status status = pooltune_plan_create(&problem, nullptr, nullptr, &plan);
      RC_ASSERT(status == (plan != nullptr ? POOLTUNE_OK : POOLTUNE_INVALID_ARGUMENT));
      refused += plan == nullptr ? 1 : 0;
      pooltune_plan_destroy(plan);
    }
  }));
  EXPECT_GT(refused, 200);
}

TEST(Library, ReportsErrorsByCodeAndText) {
  pooltune_problem problem =
      to_c(problem_of(R"({"op": "max_pool", "shape": [1, 1, 4], "kernel": 2})"));
  const Planned plan(problem);
  alignas(float) std::array<char, 64> memory{};
  EXPECT_EQ(plan.call({memory.data()}, {}), POOLTUNE_INVALID_ARGUMENT);
  EXPECT_THAT(pooltune_last_error(), HasSubstr("output is null"));
  EXPECT_EQ(plan.call({&memory[1], nullptr, &memory[32]}, {}), POOLTUNE_INVALID_ARGUMENT);
  EXPECT_THAT(pooltune_last_error(), HasSubstr("input must be aligned"));
  EXPECT_EQ(pooltune_run(nullptr, nullptr, nullptr), POOLTUNE_INVALID_ARGUMENT);

  pooltune_plan* none = nullptr;
  const pooltune_options absent{.backend = POOLTUNE_CUDA, .device = 1000};
  EXPECT_EQ(pooltune_plan_create(&problem, nullptr, &absent, &none), POOLTUNE_DEVICE_ERROR);
  problem.batch = 0;
  EXPECT_EQ(Planned(problem).call({}, {}), POOLTUNE_OK);
}

TEST(Library, ServesOtherSizesWithOnePlan) {
  EXPECT_TRUE(rc::check([&] {
    const Problem problem = pick_problem(3000);
    Planned plan(to_c(problem));
    for (int i = 0; i < 3; ++i) {
      const Sizes sizes{pick_between(1, 9), pick<i64>({1, 5, 70, 300})};
      const Problem other = resized(problem, sizes);
      try {
        validate(other);
      } catch (const InputError&) {
        continue;  // Its indices no longer fit their type.
      }
      plan.sizes = {sizes.batch, sizes.count};
      plan.is_given_workspace = i == 0;
      run_between_fences(other, plan);
      RC_ASSERT(Workbench(host(), other).check(plan, Dataset::random).value_or("") == "");
    }
  }));
}

TEST(Library, RefusesOffsetsThatDoNotFitTheRows) {
  const Planned plan(to_c(
      problem_of(R"({"op": "sequence_pool", "reduce": "sum", "width": 1, "lengths": [1, 1, 2]})")));
  const std::array<float, 4> rows{1, 2, 3, 4};
  std::array<float, 3> sums{};
  const auto run = [&](std::array<i64, 4> offsets) {
    return plan.call({rows.data(), offsets.data(), sums.data()}, {});
  };
  EXPECT_EQ(run({0, 3, 3, 4}), POOLTUNE_OK);
  for (const std::array<i64, 4> offsets : {std::array<i64, 4>{0, 1, 2, 5},
                                           {0, 1, 2, 3},
                                           {0, 3, 2, 4},
                                           {1, 1, 2, 4},
                                           {0, -1, 2, 4},
                                           {0, INT64_MAX, INT64_MIN, 4}}) {
    EXPECT_EQ(run(offsets), POOLTUNE_INVALID_ARGUMENT);
    EXPECT_THAT(pooltune_last_error(), HasSubstr("offset"));
  }
  EXPECT_THAT(sums, ::testing::ElementsAre(6, 0, 4));
}

TEST(Library, RefusesABoxOfNoImage) {
  pooltune_problem problem = to_c(
      problem_of(R"({"op": "roi_align", "shape": [2, 1, 2, 2], "rois": 1, "output_size": 1})"));
  problem.sampling_ratio = -1;
  const Planned plan(problem);
  const std::array<float, 8> images{1, 1, 1, 1, 2, 2, 2, 2};
  float output = 0;
  const auto run = [&](float image) {
    const std::array<float, 5> box{image, 0.5, 0.5, 1, 1};
    return plan.call({images.data(), box.data(), &output}, {});
  };
  EXPECT_EQ(run(1), POOLTUNE_OK);
  EXPECT_EQ(output, 2);
  for (const float image : {2.0F, -1.0F, 1e30F, NAN}) {
    EXPECT_EQ(run(image), POOLTUNE_INVALID_ARGUMENT) << image;
    EXPECT_THAT(pooltune_last_error(), HasSubstr("image"));
  }
}

TEST(Library, RefusesBuffersThatOverlap) {
  const Planned plan(to_c(problem_of(R"({"op": "max_pool", "shape": [1, 1, 4], "kernel": 2})")));
  std::array<float, 8> memory{};
  for (const int place : {0, 1, 2, 3, 4, 5, 6}) {
    const bool is_apart = place == 0 || place == 6;
    EXPECT_EQ(plan.call({&memory[2], nullptr, &memory[place]}, {}),
              is_apart ? POOLTUNE_OK : POOLTUNE_INVALID_ARGUMENT)
        << place;
  }
  EXPECT_THAT(pooltune_last_error(), HasSubstr("output overlaps input"));
}

}  // namespace
}  // namespace pooltune::testing
