#pragma once

#include <pooltune/pooltune.h>
#include <span>
#include <string>
#include <vector>

#include "tuner/results/record.h"

namespace pooltune {

// One record under one of its names, for a pooltune_table.
struct TableEntry {
  std::string name;
  const Record* record;
  std::int32_t backend;
  pooltune_problem problem;

  // It points into this and into the record.
  pooltune_entry to_c() const;
};

struct TableEntries {
  std::vector<TableEntry> entries;
  std::vector<std::string> left_out;  // a name and the reason, for each record that has no entry
  std::vector<std::string> renamed;   // the new names
};

// An entry for each name and alias. Where different problems share one, each gets a suffix that
// tells it from the others: "stem/nchw" and "stem/nhwc".
TableEntries table_entries(std::span<const Record> records);

// Throws InputError, with the reason, if the record is not for one of this build's own kernels.
Problem problem_to_export(const Record& record);

struct Namesake {
  std::string name;
  std::vector<std::string> traits;
};

// Gives each item its name, and those of its traits that differ among the items of that name; then
// a number, if it still has another item's.
std::vector<std::string> distinct_names(std::span<const Namesake> items, char separator,
                                        bool first_keeps_name = false);

}  // namespace pooltune
