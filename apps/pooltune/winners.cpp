#include "apps/pooltune/winners.h"

#include <fmt/core.h>

#include <iostream>

#include "tuner/config/problem_json.h"
#include "tuner/database/collections.h"
#include "tuner/report/table.h"

namespace pooltune {
namespace {

// Gives whether each of `problems` has a record.
bool keep_problems(std::vector<Record>& records, const std::vector<NamedProblem>& problems) {
  std::set<std::string> tuned;
  for (const Record& record : records) tuned.insert(record.key);
  std::map<std::string, std::string> names;
  bool all_tuned = true;
  for (const NamedProblem& named : problems) {
    const std::string& key = names.emplace(key_of(named.problem), named.name).first->first;
    if (is_empty(named.problem) || tuned.contains(key)) continue;
    std::cerr << printable(
                     fmt::format("pooltune: {} is not tuned; run tune on it first", named.origin))
              << '\n';
    all_tuned = false;
  }
  std::erase_if(records, [&](const Record& record) { return !names.contains(record.key); });
  for (Record& record : records) record.name = names.at(record.key);
  return all_tuned;
}

}  // namespace

Winners select_winners(const Shared& shared, Database::WithTrials trials) {
  Winners winners{Database(shared.database_path()).records(Database::Which::current, trials)};
  shared.keep_selected(winners.records);
  if (!shared.files.empty() && !keep_problems(winners.records, shared.problems()))
    winners.exit_code = 1;
  sort_for_reading(winners.records);
  return winners;
}

}  // namespace pooltune
