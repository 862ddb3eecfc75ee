#include "kernels/api/table.h"

#include <cmath>
#include <cstring>

#include "kernels/api/from_c.h"
#include "kernels/base/error.h"
#include "kernels/problem/distance.h"

namespace pooltune {
namespace {

bool is_for(const pooltune_entry& entry, const pooltune_options& wanted) {
  return entry.backend == wanted.backend && entry.schedule != nullptr &&
         entry.device_class != nullptr && std::strcmp(entry.device_class, wanted.device_class) == 0;
}

// How far the conditions of tuning are from those wanted, in the doublings of `distance`.
float mismatch(const pooltune_entry& entry, const pooltune_options& wanted) {
  const float cache = (entry.cold != 0) == (wanted.cold != 0) ? 0 : 1;
  if (wanted.backend != POOLTUNE_CPU) return cache;
  const double ratio = std::max(entry.threads, 1) / static_cast<double>(wanted.threads);
  // Too few threads lose more than any choice of tiles can win.
  return cache + static_cast<float>(std::abs(std::log2(ratio)) * (ratio < 1 ? 2 : 0.5));
}

// Unlike ==, it takes a pad_value of NaN to equal itself.
bool is_same(const Problem& a, const Problem& b) {
  const auto* left = std::get_if<SequenceProblem>(&a);
  const auto* right = std::get_if<SequenceProblem>(&b);
  if (left == nullptr || right == nullptr) return a == b;
  SequenceProblem padded = *left;
  SequenceProblem other = *right;
  padded.pad_value = other.pad_value = 0;
  return padded == other;
}

}  // namespace

std::span<const pooltune_entry> entries_of(const pooltune_table* table) {
  if (table == nullptr || table->format != POOLTUNE_TABLE_FORMAT || table->entries == nullptr)
    return {};
  return {table->entries, table->count};
}

TableChoice choose_from(const pooltune_table* table, const Problem& problem, const Catalog& catalog,
                        const pooltune_options& wanted) {
  const std::string kinship = kinship_of(problem);
  const Coordinates here = coordinates_of(problem);
  TableChoice best{catalog.default_schedule()};
  float least = kFarthestNeighbour;
  for (const pooltune_entry& entry : entries_of(table)) {
    if (!is_for(entry, wanted)) continue;
    try {
      const Problem tuned = from_c(entry.problem);
      if (kinship_of(tuned) != kinship) continue;
      const float apart = distance(here, coordinates_of(tuned)) + mismatch(entry, wanted);
      const bool is_own = apart == 0 && is_same(tuned, problem);
      if (apart >= least && !is_own) continue;
      Schedule schedule = Schedule::parse(entry.schedule);
      if (!catalog.contains(schedule)) continue;
      best = {std::move(schedule), &entry, is_own ? POOLTUNE_FROM_TUNED : POOLTUNE_FROM_NEIGHBOUR};
      least = apart;
      if (is_own) break;
    } catch (const InputError&) {
      continue;  // Another version wrote it.
    }
  }
  return best;
}

}  // namespace pooltune
