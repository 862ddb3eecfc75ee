#include "kernels/schedule/catalog.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "kernels/base/error.h"

namespace pooltune {

const Family* find_family(std::span<const Family> families, std::string_view name) {
  for (const Family& family : families) {
    if (family.name == name) return &family;
  }
  return nullptr;
}

Catalog::Catalog(std::span<const Family> families, Problem problem, Limits limits)
    : problem_(std::move(problem)), limits_(limits) {
  entries_.reserve(families.size());
  for (const Family& family : families) {
    std::optional<Offer> offer = family.offer(problem_, limits_);
    if (offer && !offer->space.is_empty()) entries_.push_back({&family, std::move(*offer)});
  }
  std::stable_sort(entries_.begin(), entries_.end(),
                   [](const Entry& a, const Entry& b) { return a.offer.cost < b.offer.cost; });
}

const Catalog::Entry* Catalog::find(std::string_view family) const {
  for (const Entry& entry : entries_) {
    if (entry.family->name == family) return &entry;
  }
  return nullptr;
}

std::vector<Schedule> Catalog::schedules(Purpose purpose) const {
  std::vector<Schedule> all;
  for (const Entry& entry : entries_) {
    if (entry.family->purpose != purpose) continue;
    for (Settings& settings : entry.offer.space.enumerate()) {
      all.push_back({entry.family->name, std::move(settings)});
    }
  }
  return all;
}

bool Catalog::contains(const Schedule& schedule) const {
  const Entry* entry = find(schedule.family);
  return entry != nullptr && entry->offer.space.contains(schedule.settings);
}

const Catalog::Entry& Catalog::default_entry() const {
  for (const Entry& entry : entries_) {
    if (entry.family->purpose == Purpose::candidate) return entry;
  }
  throw MachineError("no kernel family of this backend takes the problem");
}

Schedule Catalog::complete(const Schedule& partial) const {
  const Entry* entry = find(partial.family);
  if (entry == nullptr || entry->family->purpose == Purpose::floor) {
    std::vector<std::string> names;
    for (const Entry& each : entries_) {
      if (each.family->purpose != Purpose::floor) names.push_back(each.family->name);
    }
    throw InputError("schedule \"{}\": no such family takes this problem; these do: {}",
                     partial.text(), fmt::join(names, ", "));
  }
  Space narrowed = entry->offer.space;
  narrowed.constraint = [&](const Settings& member) {
    return entry->offer.space.contains(member) &&
           std::includes(member.begin(), member.end(), partial.settings.begin(),
                         partial.settings.end());
  };
  if (narrowed.is_empty()) {
    throw InputError("schedule \"{}\" is outside the space for this problem, which has {}",
                     partial.text(), narrowed.describe());
  }
  return {partial.family, narrowed.nearest(entry->offer.preferred)};
}

std::unique_ptr<Kernel> Catalog::prepare(const Schedule& schedule) const {
  if (!contains(schedule)) {
    throw InputError("schedule \"{}\" is outside the space for this problem", schedule.text());
  }
  return find(schedule.family)->family->prepare(problem_, schedule.settings, limits_);
}

}  // namespace pooltune
