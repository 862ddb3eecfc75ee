#include "kernels/schedule/space.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace pooltune {

namespace {

// Calls `visit(settings)` for each combination of values, the last parameter's changing fastest,
// for as long as that gives true. Nothing is allocated on the way.
template <class Visit>
bool for_each_combination(std::span<const Parameter> parameters, Settings& settings,
                          const Visit& visit) {
  if (parameters.empty()) return visit(settings);
  i64& slot = settings[parameters[0].name];
  for (const i64 value : parameters[0].values) {
    slot = value;
    if (!for_each_combination(parameters.subspan(1), settings, visit)) return false;
  }
  return true;
}

// In doublings, more or less, and also for zeros and negative values.
double gap_between(i64 a, i64 b) {
  return a == b ? 0 : std::abs(std::asinh(real(a)) - std::asinh(real(b)));
}

}  // namespace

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

bool Space::is_empty() const {
  if (!constraint) {
    return std::any_of(parameters.begin(), parameters.end(),
                       [](const Parameter& each) { return each.values.empty(); });
  }
  Settings settings;
  return for_each_combination(parameters, settings,
                              [&](const Settings& each) { return !constraint(each); });
}

std::vector<Settings> Space::enumerate() const {
  std::vector<Settings> members;
  Settings settings;
  for_each_combination(parameters, settings, [&](const Settings& each) {
    if (!constraint || constraint(each)) members.push_back(each);
    return true;
  });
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
  Settings best;
  for (const Parameter& parameter : parameters) {
    const auto given = wanted.find(parameter.name);
    const std::vector<i64>& values = parameter.values;
    best[parameter.name] =
        given == wanted.end()
            ? values[0]
            : *std::min_element(values.begin(), values.end(), [&](i64 a, i64 b) {
                return gap_between(a, given->second) < gap_between(b, given->second);
              });
  }
  if (!constraint || constraint(best)) return best;

  double least = std::numeric_limits<double>::infinity();
  Settings settings;
  for_each_combination(parameters, settings, [&](const Settings& member) {
    if (!constraint(member)) return true;
    double gaps = 0;
    for (const auto& [name, value] : wanted) {
      if (const auto found = member.find(name); found != member.end())
        gaps += gap_between(found->second, value);
    }
    if (gaps < least) {
      least = gaps;
      best = member;
    }
    return true;
  });
  return best;
}

}  // namespace pooltune
