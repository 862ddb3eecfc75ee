#include "kernels/schedule/schedule.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

// Removes the text up to `separator` from `rest`, and gives it without surrounding spaces.
std::string_view take_until(std::string_view& rest, char separator) {
  const size_t end = std::min(rest.find(separator), rest.size());
  std::string_view part = rest.substr(0, end);
  rest.remove_prefix(std::min(end + 1, rest.size()));
  part.remove_prefix(std::min(part.find_first_not_of(" \t\r\n"), part.size()));
  return part.substr(0, part.find_last_not_of(" \t\r\n") + 1);
}

bool is_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
  });
}

}  // namespace

std::string Schedule::text() const {
  std::string line = family;
  char separator = ':';
  for (const auto& [name, value] : settings) {
    line += fmt::format("{}{}={}", std::exchange(separator, ','), name, value);
  }
  return line;
}

Schedule Schedule::parse(std::string_view text) {
  const auto refusal = [&](const std::string& fault) {
    return InputError("schedule \"{}\": {}; the form is family:name=1,other=2", text, fault);
  };
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  std::string_view rest = lower;
  Schedule schedule{.family = std::string(take_until(rest, ':'))};
  if (!is_name(schedule.family)) throw refusal("it does not start with a family's name");
  while (!rest.empty()) {
    std::string_view setting = take_until(rest, ',');
    const std::string_view name = take_until(setting, '=');
    const std::string_view digits = take_until(setting, ',');
    if (!is_name(name)) throw refusal("a parameter has no name");
    i64 value = 0;
    const auto [end, fault] = std::from_chars(digits.begin(), digits.end(), value);
    if (fault != std::errc{} || end != digits.end()) {
      throw refusal(fmt::format("{} needs a whole number", name));
    }
    if (!schedule.settings.emplace(name, value).second) {
      throw refusal(fmt::format("{} is given twice", name));
    }
  }
  return schedule;
}

}  // namespace pooltune
