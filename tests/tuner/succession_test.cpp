#include "tuner/results/succession.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/support/generators.h"

namespace pooltune::testing {
namespace {

Record record_of(i64 day, const char* strategy, const char* schedule) {
  return {.schedule = schedule,
          .search = {.strategy = strategy, .at = fmt::format("2030-01-{:02}", day)}};
}

std::string current_of(std::vector<Record> history) {
  sort_current_first(history);
  return history.front().search.at;
}

// Searches of any width, on clocks that disagree, each of which beat the current winner.
std::vector<Record> pick_history() {
  std::vector<Record> history;
  for (i64 i = pick_between(1, 6); i > 0; --i) {
    Record record =
        record_of(10 * pick_between(0, 2) + i, pick({"random", "auto", "exhaustive"}), "rows");
    record.search.finished = pick({true, true, false});
    sort_current_first(history);
    record.search.replaces = to_replace(record, history);
    history.push_back(record);
  }
  return history;
}

TEST(Succession, ALaterSearchTakesOverUnlessItWasNarrowerOrYielded) {
  const Record first = record_of(1, "auto", "a");
  EXPECT_EQ(current_of({first, record_of(2, "auto", "b")}), "2030-01-02");
  EXPECT_EQ(current_of({first, record_of(2, "random", "b")}), "2030-01-01");
  Record yielded = record_of(2, "exhaustive", "b");
  yielded.search.has_yielded = true;
  EXPECT_EQ(current_of({first, yielded}), "2030-01-01");
}

RC_GTEST_PROP(Succession, TheLastToWinIsCurrentInAnyOrder, ()) {
  std::vector<Record> history = pick_history();
  const std::string last = history.back().search.at;
  for (size_t i = 0; i < history.size(); ++i)
    std::swap(history[i], history[pick_between(0, std::ssize(history) - 1)]);
  RC_ASSERT(current_of(history) == last);
}

}  // namespace
}  // namespace pooltune::testing
