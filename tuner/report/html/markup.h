#pragma once

#include <string>
#include <string_view>

namespace pooltune::html {

// Any text, as an element's content or an attribute's value.
std::string escaped(std::string_view text);

// "0.98", "12.3", "456"
std::string ratio_text(double ratio);
inline std::string times(double ratio) { return ratio_text(ratio) + "×"; }

// The colour for a time that is `ratio` times the best: light at 1, dark from 8.
std::string heat_colour(double ratio);
bool is_dark_heat(double ratio);

std::string svg(double width, double height, std::string_view label, std::string_view content);

}  // namespace pooltune::html
