#include <gmock/gmock.h>
#include <pooltune/pooltune.h>

#include <atomic>
#include <thread>

#include "kernels/api/c_problem.h"
#include "kernels/cpu/cpu_backend.h"
#include "kernels/schedule/catalog.h"
#include "tests/support/fenced_tensors.h"
#include "tests/support/generators.h"
#include "tests/support/planned.h"
#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/verify/workbench.h"

namespace pooltune::testing {
namespace {

using ::testing::HasSubstr;

Backend& host() {
  static const auto kBackend = cpu::open_backend(cpu::supported_targets().front());
  return *kBackend;
}

Problem problem_of(const char* config) { return read_problem(parse_json(config)); }

void run_backwards(void* calls, int tasks, pooltune_task task, const void* context) {
  ++*static_cast<std::atomic<int>*>(calls);
  while (tasks > 0) task(context, --tasks);
}

// A table of one problem, with whichever schedules this build has.
struct Tables : ::testing::Test {
  static Problem with_channels(i64 channels) {
    auto window = std::get<WindowProblem>(
        problem_of(R"({"op": "max_pool", "shape": [1, 1, 40, 40], "kernel": 3, "stride": 2})"));
    window.channels = channels;
    return window;
  }

  pooltune_entry entry(i64 channels) const {
    return {"layer",
            POOLTUNE_CPU,
            host().info().device_class.c_str(),
            3,
            0,
            schedule.c_str(),
            1,
            to_c(with_channels(channels))};
  }

  // The source, and the place of the entry that was taken.
  static std::pair<int, int> choice(i64 channels, const std::vector<pooltune_entry>& entries,
                                    pooltune_options options = {.threads = 3}, int format = 1) {
    const pooltune_table table{format, "0.0.1", entries.size(), entries.data()};
    const Planned plan(to_c(with_channels(channels)), &table, options);
    const pooltune_entry* taken = plan.info().entry;
    if (taken != nullptr) {
      EXPECT_STREQ(plan.info().schedule, taken->schedule);
    }
    return {plan.info().source, taken != nullptr ? taken - entries.data() : -1};
  }

  static constexpr std::pair<int, int> kDefault{POOLTUNE_FROM_DEFAULT, -1};
  static std::pair<int, int> tuned(int place) { return {POOLTUNE_FROM_TUNED, place}; }
  static std::pair<int, int> neighbour(int place) { return {POOLTUNE_FROM_NEIGHBOUR, place}; }

  std::string schedule = Catalog(host().families, with_channels(16), {1}).default_schedule().text();
};

TEST_F(Tables, GiveTheOwnEntryThenTheNearestThenTheDefault) {
  EXPECT_EQ(choice(16, {entry(17), entry(16), entry(32)}), tuned(1));
  EXPECT_EQ(choice(30, {entry(17), entry(16), entry(32)}), neighbour(2));
  EXPECT_EQ(choice(1 << 20, {entry(16)}), kDefault);
  EXPECT_EQ(choice(16, {}), kDefault);
}

TEST_F(Tables, HoldSeveralDevicesAndConditions) {
  std::vector<pooltune_entry> entries(5, entry(16));
  entries[0].device_class = "another";
  entries[1].backend = POOLTUNE_CUDA;
  entries[2].cold = 1;
  entries[3].threads = 1;
  EXPECT_EQ(choice(16, entries), tuned(4));
  EXPECT_EQ(choice(16, entries, {.threads = 3, .device_class = "another"}), tuned(0));
  EXPECT_EQ(choice(16, entries, {.threads = 3, .cold = 1}), tuned(2));
  EXPECT_EQ(choice(16, entries, {.threads = 1}), tuned(3));
  EXPECT_EQ(choice(16, entries, {.threads = 2}), neighbour(4));
  EXPECT_EQ(choice(16, {entries[0], entries[1]}), kDefault);
}

TEST_F(Tables, OfAnotherVersionFallBackEntryByEntry) {
  std::vector<pooltune_entry> entries{entry(16), entry(16), entry(16), entry(16), entry(20)};
  entries[0].schedule = "retired:tile=3";
  entries[1].schedule = "a form @ to come";
  entries[2].problem.op = 99;
  entries[3].schedule = nullptr;
  EXPECT_EQ(choice(16, entries), neighbour(4));
  EXPECT_EQ(choice(20, entries), tuned(4));
  EXPECT_EQ(choice(20, entries, {.threads = 3}, POOLTUNE_TABLE_FORMAT + 1), kDefault);
}

TEST(Library, MatchesTheReferenceOnRandomProblemsAndSchedules) {
  std::atomic<int> pool_calls = 0;
  int with_workspace = 0;
  EXPECT_TRUE(rc::check([&] {
    for (int i = 0; i < 4; ++i) {
      const Problem problem = pick_problem();
      const auto space = Catalog(host().families, problem, {3}).schedules(Role::candidate);
      const std::string schedule = space[pick_between(0, std::ssize(space) - 1)].text();
      const pooltune_entry entry{
          "", POOLTUNE_CPU, host().info().device_class.c_str(), 3, 0, schedule.c_str(),
          1,  to_c(problem)};
      const pooltune_table table{POOLTUNE_TABLE_FORMAT, "", 1, &entry};
      Planned plan(entry.problem, &table);
      RC_ASSERT(plan.info().source == POOLTUNE_FROM_TUNED);
      RC_ASSERT(plan.info().output_bytes ==
                static_cast<size_t>(tensors_of(problem).output.bytes()));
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

}  // namespace
}  // namespace pooltune::testing
