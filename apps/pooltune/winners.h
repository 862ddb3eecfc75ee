#pragma once

#include "apps/pooltune/shared.h"
#include "tuner/database/database.h"

namespace pooltune {

struct Winners {
  std::vector<Record> records;  // by device, and then by name
  int exit_code = 0;            // 1 if one of PROBLEMS has no record
};

// The current records that the shared flags select. With PROBLEMS only theirs, under their names.
// Throws InputError if there are none, unless the exit code says so already.
Winners select_winners(const Shared& shared, Database::WithTrials trials);

}  // namespace pooltune
