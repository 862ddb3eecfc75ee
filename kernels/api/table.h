#pragma once

#include <pooltune/pooltune.h>

#include <span>

#include "kernels/schedule/catalog.h"

namespace pooltune {

// None if the table is null, or of a format that this library cannot read.
std::span<const pooltune_entry> entries_of(const pooltune_table* table);

struct TableChoice {
  Schedule schedule;
  const pooltune_entry* entry = nullptr;
  std::int32_t source = POOLTUNE_FROM_DEFAULT;
};

// The nearest entry whose schedule `catalog` holds, or else its default. In `wanted` the threads
// and the device class are filled in.
TableChoice choose_from(const pooltune_table* table, const Problem& problem, const Catalog& catalog,
                        const pooltune_options& wanted);

}  // namespace pooltune
