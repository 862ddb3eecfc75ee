#include "kernels/schedule/space.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace pooltune {

bool Space::contains(const Settings& settings) const {
  const auto is_set = [&](const Parameter& parameter) {
    const auto found = settings.find(parameter.name);
    return found != settings.end() &&
           std::count(parameter.values.begin(), parameter.values.end(), found->second) > 0;
  };
  return settings.size() == parameters.size() &&
         std::all_of(parameters.begin(), parameters.end(), is_set) &&
         (!constraint || constraint(settings));
}

std::vector<Settings> Space::enumerate() const {
  std::vector<Settings> members(1);
  for (const Parameter& parameter : parameters) {
    std::vector<Settings> extended;
    for (const Settings& partial : members) {
      for (const i64 value : parameter.values) {
        extended.emplace_back(partial)[parameter.name] = value;
      }
    }
    members = std::move(extended);
  }
  if (constraint) std::erase_if(members, [&](const Settings& each) { return !constraint(each); });
  return members;
}

std::string Space::describe() const {
  std::vector<std::string> parts;
  for (const Parameter& parameter : parameters) {
    parts.push_back(fmt::format("{}={}", parameter.name, fmt::join(parameter.values, "|")));
  }
  return parts.empty() ? "no parameters" : fmt::to_string(fmt::join(parts, ", "));
}

Settings Space::nearest(const Settings& wanted) const {
  if (contains(wanted)) return wanted;
  const auto doublings_off = [&](const Settings& member) {
    double sum = 0;
    for (const auto& [name, value] : wanted) {
      const auto found = member.find(name);
      if (found == member.end()) continue;
      sum += std::abs(std::asinh(static_cast<double>(found->second)) -
                      std::asinh(static_cast<double>(value)));
    }
    return sum;
  };
  const std::vector<Settings> members = enumerate();
  return *std::min_element(members.begin(), members.end(), [&](const auto& a, const auto& b) {
    return doublings_off(a) < doublings_off(b);
  });
}

}  // namespace pooltune
