#include "tuner/base/name_filter.h"

#include <regex>

#include "kernels/base/error.h"

namespace pooltune {

std::function<bool(const std::string&)> name_filter(const std::string& pattern,
                                                    std::string_view flag) {
  // The compiler of expressions recurses.
  constexpr size_t kLongest = 4000;
  if (pattern.size() > kLongest)
    throw InputError("{} is longer than the limit of {} bytes", flag, kLongest);
  try {
    // libstdc++'s flag for matching without backtracking, which leaves out back-references.
    const std::regex expression(pattern,
                                std::regex::ECMAScript | std::regex_constants::__polynomial);
    return [expression](const std::string& name) { return std::regex_search(name, expression); };
  } catch (const std::regex_error& error) {
    throw InputError("{} \"{}\" is not a regular expression that can be used: {}", flag, pattern,
                     error.what());
  }
}

}  // namespace pooltune
