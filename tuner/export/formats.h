#pragma once

#include <set>
#include <span>

#include "kernels/gpu/target.h"
#include "tuner/results/record.h"

// The forms in which records leave the database. The same records always give the same text.
namespace pooltune {

struct Exported {
  std::string text;
  std::set<std::string> keys;         // of the problems that are in it
  std::vector<std::string> left_out;  // a name and the reason, for each record that could not be
  std::vector<std::string> renamed;   // the names that tell different problems of one name apart
};

Exported export_json(std::span<const Record> records);
Exported export_csv(std::span<const Record> records);
// A pooltune_table named `symbol`, for C99 and C++17.
Exported export_header(std::span<const Record> records, const std::string& symbol);
// The kernels of that vendor's records, with a launcher for each in the namespace `symbol`.
Exported export_device_source(std::span<const Record> records, gpu::Vendor vendor,
                              const std::string& symbol);

}  // namespace pooltune
