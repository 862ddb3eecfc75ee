#include "tuner/report/html/markup.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tuner/report/table.h"

namespace pooltune::html {
namespace {

// The root spends more of the scale near 1, where winners are told from runners-up.
double heat(double ratio) { return std::sqrt(std::clamp(std::log2(ratio) / 3, 0.0, 1.0)); }

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : printable(std::string(text))) {
    const bool is_special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    safe += is_special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return safe;
}

std::string ratio_text(double ratio) {
  return fmt::format("{:.{}f}", ratio, ratio < 9.995 ? 2 : (ratio < 99.95 ? 1 : 0));
}

// Lightness falls all the way, so that the order shows in grey and to the colour-blind.
std::string heat_colour(double ratio) {
  constexpr std::array<std::array<double, 3>, 4> kStops{
      {{255, 249, 219}, {250, 196, 120}, {214, 96, 77}, {92, 28, 82}}};
  const double place = heat(ratio > 0 ? ratio : 1) * (kStops.size() - 1);
  const size_t low = std::min(static_cast<size_t>(place), kStops.size() - 2);
  std::string colour = "#";
  for (size_t channel = 0; channel < 3; ++channel) {
    const double level =
        std::lerp(kStops[low][channel], kStops[low + 1][channel], place - static_cast<double>(low));
    colour += fmt::format("{:02x}", std::lround(level));
  }
  return colour;
}

bool is_dark_heat(double ratio) { return heat(ratio) > 0.62; }

std::string svg(double width, double height, std::string_view label, std::string_view content) {
  return fmt::format(R"(<svg width="{:.0f}" height="{:.0f}" role="img" aria-label="{}">{}</svg>)",
                     width, height, escaped(label), content);
}

}  // namespace pooltune::html
