#include "tuner/database/collections.h"

#include <fstream>

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/report/document.h"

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
  const Json document = read_results_document(path);
  std::vector<Record> records;
  for (const Json& row : document["results"]) {
    try {
      records.push_back(record_from_row(row));
    } catch (const InputError& error) {
      throw InputError("{}: result {}: {}; it should be a table from export --format json", path,
                       records.size() + 1, error.what());
    }
  }
  return records;
}

void sort_for_reading(std::vector<Record>& records) {
  std::stable_sort(records.begin(), records.end(), [](const Record& a, const Record& b) {
    return std::tie(a.scope, a.name) < std::tie(b.scope, b.name);
  });
}

Json rows_of(std::vector<Record> records) {
  sort_for_reading(records);
  Json rows = Json::array();
  for (const Record& record : records) rows.push_back(row_of(record));
  return rows;
}

Json differences(const std::vector<Record>& before, const std::vector<Record>& after) {
  std::map<std::pair<Scope, std::string>, std::pair<const Record*, const Record*>> pairs;
  for (const Record& record : before) pairs[{record.scope, record.key}].first = &record;
  for (const Record& record : after) pairs[{record.scope, record.key}].second = &record;
  Json rows = Json::array();
  for (const auto& [key, pair] : pairs) {
    const auto [old, now] = pair;
    if (old != nullptr && now != nullptr && old->schedule == now->schedule &&
        old->tuned_at == now->tuned_at)
      continue;
    Json row = row_of(now != nullptr ? *now : *old);
    row["change"] =
        old == nullptr
            ? "added"
            : (now == nullptr ? "removed"
                              : (old->schedule == now->schedule ? "retimed" : "changed"));
    if (now == nullptr) row["time_us"] = nullptr;
    if (old != nullptr) row.update({{"old_schedule", old->schedule}, {"old_us", old->time_us}});
    if (row["change"] == "changed") row["note"] = old->schedule + " → " + now->schedule;
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace pooltune
