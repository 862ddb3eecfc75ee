#include "tuner/report/html/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tuner/report/html/markup.h"

namespace pooltune::html {
namespace {

constexpr double kMargin = 16;
constexpr double kRowHeight = 24;

// Marks differ in shape as well as colour. The default's is hollow, since others often lie on it.
std::string mark(size_t rival, double x, double y, std::string_view title) {
  constexpr std::array kShapes{"m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "m0-6 6 6-6 6-6-6z",
                               "m-4.5-4.5h9v9h-9z", "m0-6 6 10h-12z", "m0 6 6-10h-12z"};
  constexpr std::array kColours{"#0072b2", "#009e73", "#cc79a7", "#d55e00"};
  const std::string paint =
      rival == 0 ? R"(fill="#fff0" stroke="#333" stroke-width="1.5")"
                 : fmt::format(R"(fill="{}")", kColours[(rival - 1) % kColours.size()]);
  return fmt::format(R"(<path d="M{:.1f} {}{}" {}><title>{}</title></path>)", x, y,
                     kShapes[rival % kShapes.size()], paint, escaped(title));
}

}  // namespace

Scale::Scale(std::span<const double> ratios) {
  for (const double ratio : ratios) {
    const double doublings = std::clamp(std::log2(ratio), -30.0, 30.0);
    // A ratio just below 1 fits the margin.
    low_ = std::min(low_, static_cast<int>(std::floor(doublings + 0.07)));
    high_ = std::max(high_, static_cast<int>(std::ceil(doublings)));
  }
  step_ = (high_ - low_ + 6) / 7;
}

double Scale::x(double ratio) const {
  const double place =
      kMargin + (std::log2(ratio) - low_) / (high_ - low_) * (kWidth - 2 * kMargin);
  return std::clamp(place, 0.0, kWidth);
}

std::string Scale::axis() const {
  std::string labels;
  for (int power = low_ / step_ * step_; power <= high_; power += step_) {
    labels += fmt::format(R"(<text x="{:.1f}" y="12">{}{}</text>)", x(std::ldexp(1, power)),
                          power < 0 ? "1/" : "", 1 << std::abs(power));
  }
  return svg(kWidth, 16, "A logarithmic axis", labels);
}

std::string Scale::grid(double height) const {
  std::string lines;
  for (int power = low_ / step_ * step_; power <= high_; power += step_)
    lines += fmt::format("M{:.1f} 0v{}", x(std::ldexp(1, power)), height);
  return fmt::format(R"(<path class="grid" d="{}"/><path class="one" d="M{:.1f} 0v{}"/>)", lines,
                     x(1), height);
}

std::string floor_bar(const Scale& scale, double ratio) {
  const double from = scale.x(std::min(ratio, 1.0));
  const double to = scale.x(std::max(ratio, 1.0));
  return svg(Scale::kWidth, kRowHeight, times(ratio) + " the floor",
             scale.grid(kRowHeight) +
                 fmt::format(
                     R"(<rect class="bar" x="{:.1f}" y="6" width="{:.1f}" height="12" fill="{}"/>)",
                     from, std::max(to - from, 1.0), heat_colour(ratio)));
}

std::string rival_marks(const Scale& scale, const std::map<std::string, double>& speed_ups,
                        std::span<const std::string> rivals) {
  std::string content = scale.grid(kRowHeight);
  std::string label;
  for (size_t rival = rivals.size(); rival-- > 0;) {
    const auto found = speed_ups.find(rivals[rival]);
    if (found == speed_ups.end()) continue;
    const std::string title = fmt::format("{} as fast as {}", times(found->second), found->first);
    content += mark(rival, scale.x(found->second), kRowHeight / 2, title);
    label += title + ". ";
  }
  return svg(Scale::kWidth, kRowHeight, label, content);
}

std::string rival_symbol(size_t rival) { return svg(14, 14, "Its mark", mark(rival, 7, 7, "")); }

std::string floor_histogram(std::span<const double> ratios) {
  constexpr std::array kEdges{1.1, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0};
  constexpr double kBin = 52;
  constexpr double kTallest = 56;
  constexpr double kBase = kTallest + 16;
  std::array<int, kEdges.size() + 1> counts{};
  for (const double ratio : ratios)
    ++counts[std::lower_bound(kEdges.begin(), kEdges.end(), ratio) - kEdges.begin()];
  const int most = std::max(*std::max_element(counts.begin(), counts.end()), 1);
  std::string content;
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    const double x = kBin * static_cast<double>(bin);
    const double height = kTallest * counts[bin] / most;
    const double edge = kEdges[std::min(bin, kEdges.size() - 1)];
    content +=
        fmt::format(R"(<rect class="bar" x="{}" y="{:.1f}" width="{}" height="{:.1f}" fill="{}"/>)"
                    R"(<text x="{}" y="{:.1f}">{}</text><text x="{}" y="{}">{}{}×</text>)",
                    x + 3, kBase - height, kBin - 6, height, heat_colour(edge), x + kBin / 2,
                    kBase - height - 4, counts[bin], x + kBin / 2, kBase + 14,
                    bin < kEdges.size() ? "≤" : "&gt;", edge);
  }
  return svg(kBin * counts.size(), kBase + 18, "Problems by their time over the floor", content);
}

}  // namespace pooltune::html
