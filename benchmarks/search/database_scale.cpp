// Fills a database with 100,000 records, and times look-ups in it.
// Usage: database_scale NEW_FILE

#include <fmt/core.h>

#include "tuner/base/statistics.h"
#include "tuner/base/stopwatch.h"
#include "tuner/database/database.h"

int main(int argc, char** argv) try {
  using namespace pooltune;
  if (argc != 2) return 2;
  std::vector<Record> records(100'000,
                              {.subject = {.name = "layer", .scope = {"cpu", "a device", 2, "hot"}},
                               .schedule = "rows:kib=8,threads=2",
                               .times = {.time_us = 2, .floor_us = 1},
                               .search = {.strategy = "auto", .at = current_time_text()},
                               .trials = std::vector<Trial>(20, {{"rows", {{"kib", 8}}}})});
  for (i64 i = 0; i < std::ssize(records); ++i) {
    WindowProblem problem{.channels = 1 + i % 500};
    problem.axes[1] = problem.axes[2] = sliding_axis({.in = 8 + i / 500, .kernel = 3});
    set_problem(records[i], problem);
  }
  Database(argv[1]).add(records);

  Database database(argv[1]);
  std::vector<double> microseconds;
  for (u64 i = 0; i < 1000; ++i) {
    const Record& wanted = records[random_bits(0, i) % records.size()];
    const Stopwatch clock;
    if (database.history(wanted.subject.scope, wanted.key).size() != 1) return 1;
    microseconds.push_back(clock.seconds() * 1e6);
  }
  fmt::print(
      R"({{"measure": "look-up", "records": {}, "median_us": {:.0f}, "99th_percentile_us": {:.0f}}})"
      "\n",
      records.size(), median(microseconds), quantile(microseconds, 0.99));
} catch (const std::exception& error) {
  (void)std::fputs(error.what(), stderr);
  return 1;
}
