#pragma once

#include <pooltune/pooltune.h>

#include "kernels/schedule/lookup.h"

namespace pooltune {

// In both, a table that is null or of a format that this library cannot read has no entries.

// Shows the lookup the entries of one class of device, numbered as in the table.
void add_winners(Lookup& lookup, const pooltune_table* table, std::int32_t backend,
                 const char* device_class);

// Throws InputError unless the name is that of one problem.
const pooltune_entry& entry_named(const pooltune_table* table, std::string_view name);

}  // namespace pooltune
