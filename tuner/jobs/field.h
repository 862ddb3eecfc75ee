#pragma once

#include "kernels/schedule/catalog.h"
#include "tuner/config/narrowing.h"
#include "tuner/search/strategies.h"

namespace pooltune {

// The candidates of `catalog` that `space` allows. Both must outlive it. Throws InputError if it
// allows none.
Field field_of(const Catalog& catalog, const Narrowing& space, std::span<const Family> backend);

}  // namespace pooltune
