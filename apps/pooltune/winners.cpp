#include "apps/pooltune/winners.h"

#include <fmt/core.h>
#include <filesystem>

#include "kernels/base/error.h"
#include "tuner/config/problem_json.h"
#include "tuner/database/collections.h"

namespace pooltune {
namespace {

// Gives whether each of `problems` has a record.
bool keep_problems(std::vector<Record>& records, const std::vector<NamedProblem>& problems) {
  std::set<std::string> tuned;
  for (const Record& record : records) tuned.insert(record.key);
  std::map<std::string, Subject> names;
  bool all_tuned = true;
  for (const NamedProblem& named : problems) {
    auto& [key, subject] = *names.try_emplace(key_of(named.problem), Subject{named.name}).first;
    subject.aliases.insert(named.aliases.begin(), named.aliases.end());
    subject.aliases.insert(named.name);
    subject.aliases.erase(subject.name);
    if (is_empty(named.problem) || tuned.contains(key)) continue;
    say(fmt::format("pooltune: {} is not tuned; run tune on it first", named.origin));
    all_tuned = false;
  }
  std::erase_if(records, [&](const Record& record) { return !names.contains(record.key); });
  for (Record& record : records) {
    record.subject.name = names.at(record.key).name;
    record.subject.aliases = names.at(record.key).aliases;
  }
  return all_tuned;
}

}  // namespace

Winners select_winners(const Shared& shared, Database::WithTrials trials) {
  Winners winners{Database(shared.database_path()).records(Database::Which::current, trials)};
  shared.keep_selected(winners.records);
  if (!shared.files.empty() && !keep_problems(winners.records, shared.problems()))
    winners.exit_code = 1;
  if (winners.records.empty() && winners.exit_code == 0) {
    std::error_code ignored;
    const bool exists = std::filesystem::exists(shared.database_path(), ignored);
    throw InputError(
        "the database {} {}, so nothing was written; run tune first, or name another with --db",
        shared.database_path(), exists ? "has no such records" : "does not exist");
  }
  sort_for_reading(winners.records);
  return winners;
}

}  // namespace pooltune
