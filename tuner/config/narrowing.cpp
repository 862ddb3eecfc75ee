#include "tuner/config/narrowing.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "tuner/config/suggestion.h"

namespace pooltune {
namespace {

void expect_known(std::string_view what, const std::string& name,
                  const std::vector<std::string_view>& known) {
  if (std::count(known.begin(), known.end(), name) > 0) return;
  throw InputError("space: no backend has a {} \"{:.60}\"; the nearest known one is \"{}\"", what,
                   name, nearest_word(name, known));
}

}  // namespace

bool Narrowing::includes(const Narrowing& other) const {
  const auto has_all = [](const auto& set, const auto& part) {
    return !part.empty() && std::includes(set.begin(), set.end(), part.begin(), part.end());
  };
  return (families.empty() || has_all(families, other.families)) &&
         std::all_of(values.begin(), values.end(), [&](const auto& wanted) {
           const auto theirs = other.values.find(wanted.first);
           return theirs != other.values.end() && has_all(wanted.second, theirs->second);
         });
}

bool Narrowing::allows(const Schedule& schedule, std::span<const Family> backend) const {
  const bool binds_backend = std::any_of(backend.begin(), backend.end(), [&](const Family& family) {
    return family.purpose == Purpose::candidate && families.contains(family.name);
  });
  if (binds_backend && !families.contains(schedule.family)) return false;
  return std::all_of(schedule.settings.begin(), schedule.settings.end(), [&](const auto& setting) {
    const auto wanted = values.find(setting.first);
    return wanted == values.end() || wanted->second.contains(setting.second);
  });
}

void Narrowing::check_names(std::span<const Family> known) const {
  std::vector<std::string_view> family_names;
  std::vector<std::string_view> parameter_names{"family"};
  for (const Family& family : known) {
    if (family.purpose != Purpose::candidate) continue;
    family_names.push_back(family.name);
    parameter_names.insert(parameter_names.end(), family.parameters.begin(),
                           family.parameters.end());
  }
  for (const std::string& name : families) expect_known("family", name, family_names);
  for (const auto& [name, wanted] : values) expect_known("parameter", name, parameter_names);
}

}  // namespace pooltune
