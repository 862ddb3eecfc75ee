#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/database/database.h"

// Operations on whole sets of records.
namespace pooltune {

// The records of a database, or of a table that `export --format json` wrote.
std::vector<Record> read_records(const std::string& path, Database::Which which,
                                 Database::WithTrials trials);

// The order that people look for them in: by device, then by name.
void sort_for_reading(std::vector<Record>& records);
// In that order.
nlohmann::ordered_json rows_of(std::vector<Record> records);

// A row for each problem that was added or removed, or whose current record is another one.
nlohmann::ordered_json differences(const std::vector<Record>& before,
                                   const std::vector<Record>& after);

}  // namespace pooltune
