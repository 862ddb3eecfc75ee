#pragma once

#include "tuner/database/database.h"
#include "tuner/results/result.h"

namespace pooltune {

// Operations on whole sets of records.

// The records of a database, or of a table that `export --format json` wrote.
std::vector<Record> read_records(const std::string& path, Database::Which which,
                                 Database::WithTrials trials);

// The order that people look for them in: by device, then by name.
void sort_for_reading(std::vector<Record>& records);
// In that order.
Results results_of(std::vector<Record> records);

// A result for each problem that was added or removed, or whose current record is another one.
Results differences(const std::vector<Record>& before, const std::vector<Record>& after);

}  // namespace pooltune
