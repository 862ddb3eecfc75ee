#pragma once

#include <span>
#include <string>
#include <vector>

#include "tuner/results/record.h"

namespace pooltune {

// What `export --format json` writes.
struct TableFile {
  std::string version;  // of the pooltune that wrote it
  std::vector<Record> records;
};

std::string table_text(std::span<const Record> records);

enum class UnknownProblems { refuse, skip };

// Throws InputError, naming the file.
TableFile read_table_file(const std::string& path, UnknownProblems unknown);

}  // namespace pooltune
