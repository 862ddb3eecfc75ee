#include "library/loaded_table.h"

#include "kernels/base/error.h"
#include "tuner/results/table_file.h"

namespace pooltune {

LoadedTable::LoadedTable(const std::string& path) : pooltune_table{POOLTUNE_TABLE_FORMAT} {
  // To the command line, "-" is standard input, which is the host's.
  TableFile file = read_table_file(path == "-" ? "./-" : path, UnknownProblems::skip);
  version_ = std::move(file.version);
  records_ = std::move(file.records);
  sources_ = table_entries(records_).entries;
  for (const TableEntry& source : sources_) entries_.push_back(source.to_c());
  version = version_.c_str();
  count = entries_.size();
  entries = entries_.data();
}

}  // namespace pooltune
