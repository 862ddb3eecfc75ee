#include <fmt/core.h>

#include <iostream>

#include "apps/pooltune/shared.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/database/collections.h"
#include "tuner/report/table.h"

namespace pooltune {
namespace {

// Keeps the records of `problems`. Gives whether each of them has one.
bool keep_problems(std::vector<Record>& records, const std::vector<NamedProblem>& problems) {
  std::set<std::string> tuned;
  for (const Record& record : records) tuned.insert(record.key);
  std::set<std::string> wanted;
  bool all_tuned = true;
  for (const NamedProblem& named : problems) {
    if (is_empty(named.problem) || tuned.contains(*wanted.insert(key_of(named.problem)).first))
      continue;
    std::cerr << printable(
                     fmt::format("pooltune: {} is not tuned; run tune on it first", named.origin))
              << '\n';
    all_tuned = false;
  }
  std::erase_if(records, [&](const Record& record) { return !wanted.contains(record.key); });
  return all_tuned;
}

int export_winners(const Shared& shared) {
  std::vector<Record> records = Database(shared.database_path()).records(Database::Which::current);
  shared.keep_selected(records);
  const bool all_tuned = shared.files.empty() || keep_problems(records, shared.problems());
  std::set<std::string> devices;
  for (const Record& record : records) devices.insert(record.scope.device);
  shared.emit_json({{"devices", devices}}, rows_of(std::move(records)));
  return all_tuned ? 0 : 1;
}

}  // namespace

void add_export(Flags program, Shared& shared) {
  const auto format = std::make_shared<std::string>("json");
  Flags flags =
      shared.command(program, "export", "Print the winners of every device in the database",
                     [&shared, format] { return export_winners(shared); });
  shared.declare_files(flags, /*required=*/false);
  flags.choice("--format", *format, {"json"}, "The form of the table; json");
}

}  // namespace pooltune
