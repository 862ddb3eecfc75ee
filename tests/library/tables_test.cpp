#include <gmock/gmock.h>

#include "kernels/schedule/catalog.h"
#include "tests/support/host.h"
#include "tests/support/planned.h"

namespace pooltune::testing {
namespace {

using ::testing::HasSubstr;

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
    if (plan.info().source == POOLTUNE_FROM_TUNED) {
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

TEST_F(Tables, GiveEveryColdWinner) {
  const Problem problem = with_channels(256);
  for (const Schedule& winner :
       Catalog(host().families, problem, {3, true}).schedules(Purpose::candidate)) {
    schedule = winner.text();
    pooltune_entry cold = entry(256);
    cold.cold = 1;
    EXPECT_EQ(choice(256, {cold}, {.threads = 3, .cold = 1}), tuned(0)) << schedule;
  }
}

TEST_F(Tables, LendTheAlgorithmButNotTheThreads) {
  const auto threads_of = [&](i64 channels, const pooltune_entry& entry, int limit) {
    const pooltune_table table{POOLTUNE_TABLE_FORMAT, "", 1, &entry};
    const Planned plan(to_c(with_channels(channels)), &table, {.threads = limit});
    EXPECT_EQ(plan.info().source, POOLTUNE_FROM_NEIGHBOUR);
    return Schedule::parse(plan.info().schedule).settings.at("threads");
  };
  ASSERT_EQ(Schedule::parse(schedule).settings.at("threads"), 1);
  EXPECT_EQ(threads_of(1024, entry(512), 3), 3);

  schedule = Catalog(host().families, with_channels(4096), {16}).default_schedule().text();
  ASSERT_EQ(Schedule::parse(schedule).settings.at("threads"), 16);
  pooltune_entry wide = entry(4096);
  wide.threads = 16;
  EXPECT_EQ(threads_of(4096, wide, 8), 8);
}

TEST_F(Tables, FindANameOnlyIfItMeansOneProblem) {
  std::vector<pooltune_entry> entries{entry(16), entry(16), entry(17)};
  entries[1].threads = 1;
  pooltune_table table{POOLTUNE_TABLE_FORMAT, "", 2, entries.data()};
  EXPECT_EQ(pooltune_find(&table, "layer"), entries.data());
  EXPECT_EQ(pooltune_find(&table, "other"), nullptr);
  table.count = 3;
  EXPECT_EQ(pooltune_find(&table, "layer"), nullptr);
  EXPECT_THAT(pooltune_last_error(), HasSubstr("different problems"));
}

TEST_F(Tables, LoadFromTheFilesOfEveryRelease) {
  pooltune_table* table = nullptr;
  ASSERT_EQ(pooltune_table_load(POOLTUNE_FIXTURES "/format-1.json", &table), POOLTUNE_OK)
      << pooltune_last_error();
  ASSERT_GT(table->count, 0U);
  const pooltune_entry& first = table->entries[0];
  const Planned plan(
      first.problem, table,
      {.threads = first.threads, .cold = first.cold, .device_class = first.device_class});
  EXPECT_EQ(plan.info().entry, &first);
  pooltune_table_destroy(table);

  for (const char* path :
       {POOLTUNE_FIXTURES "/format-1.db", POOLTUNE_FIXTURES "/absent", POOLTUNE_FIXTURES}) {
    EXPECT_EQ(pooltune_table_load(path, &table), POOLTUNE_INVALID_ARGUMENT);
    EXPECT_THAT(pooltune_last_error(), HasSubstr(path));
    EXPECT_EQ(table, nullptr);
  }
}

}  // namespace
}  // namespace pooltune::testing
