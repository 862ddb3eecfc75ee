#pragma once

#include <span>
#include <string>
#include <string_view>

namespace pooltune {

std::string lower_case(std::string_view text);

// The known word with the fewest edits from `word`. `known` is not empty.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> known);

}  // namespace pooltune
