#pragma once

#include <string>
#include <vector>

#include "tuner/database/sqlite.h"
#include "tuner/results/record.h"

namespace pooltune::schema {

// The tables, and how a record lies in them.

inline constexpr i64 kFormat = 2;
inline constexpr i64 kApplicationId = 0x706f6f6c;  // "pool"

// Brings the tables from any earlier format, or from none at 0, to kFormat.
void upgrade(sqlite::Connection& connection, i64 format);

// The columns that `read_record` takes, from a file of that format.
std::string record_columns(i64 format, bool with_trials);
// Throws InputError for a cell that is damaged. The record's name and scope are read by then.
void read_record(sqlite::Row& row, Record& record);

// Gives whether it was not there yet.
bool insert_record(sqlite::Connection& connection, const Record& record);

std::string text_of(const std::vector<Trial>& trials);
std::string text_of(const Environment& environment);
// Throws InputError.
std::vector<Trial> trials_in(const std::string& text);

}  // namespace pooltune::schema
