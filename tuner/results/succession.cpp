#include "tuner/results/succession.h"

#include <algorithm>
#include <tuple>

namespace pooltune {
namespace {

bool holds_against(const Record& earlier, const Record& later) {
  const SearchFacts& a = earlier.search;
  const SearchFacts& b = later.search;
  if (a.finished != b.finished) return a.finished;
  // Against other kernels or another driver, width counts for nothing.
  if (earlier.environment != later.environment || !a.space.includes(b.space)) return false;
  return !b.space.includes(a.space) || strategy_named(a.strategy) > strategy_named(b.strategy);
}

}  // namespace

void sort_current_first(std::span<Record> history) {
  if (history.size() < 2) return;
  std::sort(history.begin(), history.end(), [](const Record& a, const Record& b) {
    return std::tie(b.search.at, a.schedule) < std::tie(a.search.at, b.schedule);
  });
  std::set<std::string> replaced;
  for (const Record& record : history)
    replaced.insert(record.search.replaces.begin(), record.search.replaces.end());
  Record* current = nullptr;
  for (auto record = history.rbegin(); record != history.rend(); ++record) {
    if (record->search.has_yielded || replaced.contains(record->search.at)) continue;
    if (current == nullptr || !holds_against(*current, *record)) current = &*record;
  }
  if (current != nullptr) std::rotate(history.data(), current, current + 1);
}

bool is_as_wide(const SearchFacts& a, const SearchFacts& b) {
  if (a.finished != b.finished) return a.finished;
  return a.space.includes(b.space) && strategy_named(a.strategy) >= strategy_named(b.strategy);
}

std::set<std::string> to_replace(const Record& record, std::span<const Record> history) {
  if (history.empty()) return {};
  // Those that the current one replaced may have been pruned here, and come back in a merge.
  std::set<std::string> replaced = history[0].search.replaces;
  for (const Record& other : history) {
    if (other.search.at > record.search.at || holds_against(other, record))
      replaced.insert(other.search.at);
  }
  return replaced;
}

}  // namespace pooltune
