#include "library/table.h"

#include <cstring>
#include <span>

#include "kernels/base/error.h"
#include "kernels/problem/distance.h"
#include "kernels/problem/from_c.h"

namespace pooltune {
namespace {

std::span<const pooltune_entry> entries_of(const pooltune_table* table) {
  if (table == nullptr || table->format != POOLTUNE_TABLE_FORMAT || table->entries == nullptr)
    return {};
  return {table->entries, table->count};
}

bool is_same(const pooltune_problem& a, const pooltune_problem& b) {
  try {
    return is_same_for_tuning(from_c(a), from_c(b));
  } catch (const InputError&) {
    return false;  // Another version wrote it.
  }
}

}  // namespace

void add_winners(Lookup& lookup, const pooltune_table* table, std::int32_t backend,
                 const char* device_class) {
  size_t number = 0;
  for (const pooltune_entry& entry : entries_of(table)) {
    if (entry.backend == backend && lookup.is_near(entry.problem) && entry.schedule != nullptr &&
        entry.device_class != nullptr && std::strcmp(entry.device_class, device_class) == 0) {
      const int threads = backend == POOLTUNE_CPU ? entry.threads : 1;
      lookup.consider({&entry.problem, entry.schedule, {threads, entry.cold != 0}, number});
    }
    ++number;
  }
}

const pooltune_entry& entry_named(const pooltune_table* table, std::string_view name) {
  const pooltune_entry* first = nullptr;
  for (const pooltune_entry& entry : entries_of(table)) {
    if (entry.name == nullptr || entry.name != name) continue;
    if (first == nullptr) {
      first = &entry;
    } else if (!is_same(first->problem, entry.problem)) {
      throw InputError(
          "different problems have the name \"{}\"; export the table again, which tells them apart",
          name);
    }
  }
  if (first != nullptr) return *first;
  for (const pooltune_entry& entry : entries_of(table)) {
    if (entry.name != nullptr && std::string_view(entry.name).starts_with(std::string(name) + '/'))
      throw InputError("different problems have the name \"{}\"; ask for one, such as \"{}\"", name,
                       entry.name);
  }
  throw InputError("the table has no entry \"{}\"", name);
}

}  // namespace pooltune
