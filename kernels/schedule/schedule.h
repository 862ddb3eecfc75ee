#pragma once

#include <map>
#include <string>
#include <string_view>

#include "kernels/base/arithmetic.h"

namespace pooltune {

// A value for each parameter of a family.
using Settings = std::map<std::string, i64, std::less<>>;

struct Schedule {
  std::string family;
  Settings settings;

  // One line, with the parameters in alphabetical order: "rows:threads=2,tile=8".
  std::string text() const;
  // Takes any order and letter case, and spaces around the parts. Throws InputError.
  static Schedule parse(std::string_view text);

  bool operator==(const Schedule&) const = default;
};

}  // namespace pooltune
