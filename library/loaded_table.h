#pragma once

#include <pooltune/pooltune.h>
#include <string>
#include <vector>

#include "tuner/results/table_entries.h"

namespace pooltune {

// An exported JSON table, with the entries that the exported header of the same records has.
class LoadedTable : public pooltune_table {
 public:
  // Throws InputError.
  explicit LoadedTable(const std::string& path);
  LoadedTable(const LoadedTable&) = delete;
  LoadedTable& operator=(const LoadedTable&) = delete;

 private:
  std::string version_;
  std::vector<Record> records_;
  std::vector<TableEntry> sources_;
  std::vector<pooltune_entry> entries_;
};

}  // namespace pooltune
