#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tuner/config/json.h"
#include "tuner/export/formats.h"
#include "tuner/results/result_json.h"
#include "tuner/results/table_file.h"

namespace pooltune {
namespace {

constexpr std::array kColumns{"name",   "op",       "shape",      "layout",  "dtype",    "backend",
                              "device", "threads",  "cache",      "plugin",  "schedule", "time_us",
                              "spread", "floor_us", "default_us", "version", "problem"};

// As RFC 4180 has it. A spreadsheet would run text that starts like a formula, but for a leading '.
std::string cell_of(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_number()) return json_text(value);
  std::string text = value.is_string() ? value.get<std::string>() : json_text(value);
  const size_t start = text.find_first_not_of(" \n");
  if (start != std::string::npos && text.find_first_of("=+-@\t\r") == start) text.insert(0, "'");
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

Exported export_json(std::span<const Record> records) {
  Exported exported{table_text(records)};
  for (const Record& record : records) exported.keys.insert(record.key);
  return exported;
}

Exported export_csv(std::span<const Record> records) {
  Exported exported{fmt::format("{}\n", fmt::join(kColumns, ","))};
  for (const Record& record : records) {
    Json row = to_json(Result(record), ResultKind::records);
    row.update({{"op", record.subject.problem.op},
                {"shape", record.subject.problem.shape},
                {"version", POOLTUNE_VERSION}});
    for (const char* column : kColumns) exported.text += cell_of(row[column]) + ',';
    exported.text.back() = '\n';
    exported.keys.insert(record.key);
  }
  return exported;
}

}  // namespace pooltune
