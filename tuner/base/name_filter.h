#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace pooltune {

// Whether a name has a match of the regular expression, which may be empty. No expression takes
// exponential time. Throws InputError, naming `flag`.
std::function<bool(const std::string&)> name_filter(const std::string& pattern,
                                                    std::string_view flag = "--filter");

}  // namespace pooltune
