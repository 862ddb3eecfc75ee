#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/arithmetic.h"

// Reading files and flags that are made of words.
namespace pooltune {

// Empty parts are kept.
std::vector<std::string> split(std::string_view text, char separator);

// Calls `use` with "line N" and the line's words, up to one that starts with #. A backslash joins
// a line to the next. An InputError gains the place.
using LineReader = std::function<void(const std::string&, const std::vector<std::string>&)>;
void for_each_line(std::string_view text, const LineReader& use);

// Both throw InputError, naming `what`, for anything but digits that fit 31 bits.
i64 whole_number(std::string_view text, std::string_view what);
std::vector<i64> extents_of(std::string_view text, std::string_view what);  // "1x3x640x640"

}  // namespace pooltune
