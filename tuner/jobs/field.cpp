#include "tuner/jobs/field.h"

#include <fmt/format.h>

#include "kernels/base/error.h"

namespace pooltune {

Field field_of(const Catalog& catalog, const Narrowing& space, std::span<const Family> backend) {
  Field field;
  std::vector<std::string> offered;
  for (const Catalog::Entry& entry : catalog.entries()) {
    if (entry.family->purpose != Purpose::candidate) continue;
    offered.push_back(fmt::format("{} ({})", entry.family->name, entry.offer.space.describe()));
    Field::Entry narrowed{entry.family->name, entry.offer};
    narrowed.offer.space.constraint = [whole = entry.offer.space, name = entry.family->name, &space,
                                       backend](const Settings& settings) {
      return whole.contains(settings) && space.allows({name, settings}, backend);
    };
    if (!narrowed.offer.space.is_empty()) field.entries.push_back(std::move(narrowed));
  }
  if (field.entries.empty() && !offered.empty()) {
    throw InputError("space leaves no schedule for this problem, which has {}",
                     fmt::join(offered, "; "));
  }
  return field;
}

}  // namespace pooltune
