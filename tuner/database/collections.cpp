#include "tuner/database/collections.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "tuner/results/table_file.h"

namespace pooltune {
namespace {

bool is_database(const std::string& path) {
  std::string start(6, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), std::ssize(start));
  return path != "-" && (file.gcount() == 0 || start == "SQLite");
}

}  // namespace

std::vector<Record> read_records(const std::string& path, Database::Which which,
                                 Database::WithTrials trials) {
  if (is_database(path)) return Database(path).records(which, trials);
  return read_table_file(path, UnknownProblems::refuse).records;
}

void sort_for_reading(std::vector<Record>& records) {
  std::stable_sort(records.begin(), records.end(), [](const Record& a, const Record& b) {
    return std::tie(a.subject.scope, a.subject.name) < std::tie(b.subject.scope, b.subject.name);
  });
}

Results results_of(std::vector<Record> records) {
  sort_for_reading(records);
  Results results;
  for (Record& record : records) results.emplace_back(std::move(record));
  return results;
}

Results differences(const std::vector<Record>& before, const std::vector<Record>& after) {
  std::map<std::pair<Scope, std::string>, std::pair<const Record*, const Record*>> pairs;
  for (const Record& record : before) pairs[{record.subject.scope, record.key}].first = &record;
  for (const Record& record : after) pairs[{record.subject.scope, record.key}].second = &record;
  Results results;
  for (const auto& [key, pair] : pairs) {
    const auto [old, now] = pair;
    if (old == nullptr) {
      results.emplace_back(*now).change = "added";
      continue;
    }
    const bool is_kept = now != nullptr && old->schedule == now->schedule;
    if (is_kept && old->search.at == now->search.at) continue;
    Result& result = results.emplace_back(now != nullptr ? *now : *old);
    result.comparison = {old->schedule, old->times.time_us};
    result.change = now == nullptr ? "removed" : (is_kept ? "retimed" : "changed");
    if (now == nullptr) result.times->time_us = 0;
    if (now != nullptr && !is_kept) result.note = old->schedule + " → " + now->schedule;
  }
  return results;
}

}  // namespace pooltune
