#include "tuner/results/table_file.h"

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/results/document.h"
#include "tuner/results/result_json.h"

namespace pooltune {

std::string table_text(std::span<const Record> records) {
  std::set<std::string> devices;
  Json rows = Json::array();
  for (const Record& record : records) {
    devices.insert(record.subject.scope.device);
    rows.push_back(to_json(Result(record), ResultKind::records));
  }
  return results_document({{"devices", devices}}, rows);
}

TableFile read_table_file(const std::string& path, UnknownProblems unknown) {
  const Json document = read_results_document(path);
  const Json version =
      document.contains("/context/version"_json_pointer) ? document["context"]["version"] : Json();
  TableFile table{version.is_string() ? version.get<std::string>() : ""};
  size_t number = 0;
  for (const Json& row : document["results"]) {
    ++number;
    bool is_whole = false;
    try {
      Record record = record_from_json(row);
      is_whole = true;
      set_problem(record, record.subject.problem.read());
      table.records.push_back(std::move(record));
    } catch (const InputError& error) {
      if (is_whole && unknown == UnknownProblems::skip) continue;
      throw InputError("{}: result {}: {}; it should be a table from export --format json", path,
                       number, error.what());
    }
  }
  return table;
}

}  // namespace pooltune
