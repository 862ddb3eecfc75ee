#include "tuner/report/html/heat_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "tuner/base/units.h"
#include "tuner/report/html/markup.h"

namespace pooltune::html {
namespace {

constexpr double kCellWidth = 42;
constexpr double kCellHeight = 20;
constexpr double kLineHeight = 15;
constexpr double kLetterWidth = 6.7;
constexpr double kNever = std::numeric_limits<double>::infinity();

using Trials = std::vector<const Trial*>;

double best_seconds(const Trials& trials) {
  double best = kNever;
  for (const Trial* trial : trials) {
    if (trial->outcome.ok()) best = std::min(best, trial->outcome.seconds);
  }
  return best;
}

// The rows or the columns of a grid: some parameters, and their combinations that were tried.
struct Side {
  std::vector<i64> values_of(const Trial& trial) const {
    std::vector<i64> values;
    for (const std::string& name : names) {
      const auto found = trial.schedule.settings.find(name);
      values.push_back(found != trial.schedule.settings.end() ? found->second : 0);
    }
    return values;
  }

  double place_of(const Trial& trial) const {
    return static_cast<double>(std::distance(lines.begin(), lines.find(values_of(trial))));
  }

  void add(const std::string& name, const Trials& trials) {
    names.push_back(name);
    lines.clear();
    for (const Trial* trial : trials) lines.insert(values_of(*trial));
  }

  std::vector<std::string> names;
  std::set<std::vector<i64>> lines{std::vector<i64>{}};
};

class Grid {
 public:
  // The parameters with most values go first, each to the side that is shorter so far.
  explicit Grid(const Trials& trials) {
    std::map<std::string, std::set<i64>> tried;
    for (const Trial* trial : trials) {
      for (const auto& [name, value] : trial->schedule.settings) tried[name].insert(value);
    }
    std::multimap<size_t, std::string, std::greater<>> by_size;
    for (const auto& [name, values] : tried) by_size.emplace(values.size(), name);
    for (const auto& [size, name] : by_size)
      (columns_.lines.size() <= rows_.lines.size() ? columns_ : rows_).add(name, trials);
    for (const std::vector<i64>& line : rows_.lines) widen_for(row_label(line));
    for (const std::string& name : columns_.names) widen_for(name);
    top_ = kLineHeight * static_cast<double>(columns_.names.size()) + 2;
  }

  double width() const {
    return left_ + kCellWidth * static_cast<double>(columns_.lines.size()) + 2;
  }
  double height() const { return top_ + kCellHeight * static_cast<double>(rows_.lines.size()) + 2; }

  // The labels, and a background that shows where nothing was tried.
  std::string frame() const {
    std::string text =
        fmt::format(R"(<rect class="untried" x="{}" y="{}" width="{}" height="{}"/>)", left_, top_,
                    width() - left_ - 2, height() - top_ - 2);
    for (size_t i = 0; i < columns_.names.size(); ++i) {
      const double y = kLineHeight * static_cast<double>(i + 1) - 3;
      text += label(columns_.names[i], y);
      double x = left_ - kCellWidth / 2;
      for (const std::vector<i64>& line : columns_.lines)
        text += fmt::format(R"(<text x="{}" y="{}">{}</text>)", x += kCellWidth, y, line[i]);
    }
    double y = top_ - 6;
    for (const std::vector<i64>& line : rows_.lines)
      text += label(row_label(line), y += kCellHeight);
    return text;
  }

  std::string cell(const Trial& trial, double winners_seconds, bool has_won) const {
    const Outcome& outcome = trial.outcome;
    const double ratio = outcome.seconds / winners_seconds;
    const double x = left_ + kCellWidth * columns_.place_of(trial);
    const double y = top_ + kCellHeight * rows_.place_of(trial);
    const std::string result =
        outcome.ok() ? format_number(outcome.seconds * 1e6) + " µs"
                     : fmt::format("{}: {:.300}", name_of(outcome.status), outcome.reason);
    return fmt::format(
        R"(<g class="{}"><title>{}</title><rect x="{}" y="{}" width="{}" height="{}" fill="{}"/>)"
        R"(<text x="{}" y="{}">{}</text></g>)",
        has_won ? "won" : (!outcome.ok() || is_dark_heat(ratio) ? "dark" : ""),
        escaped(trial.schedule.text() + ": " + result), x + 1, y + 1, kCellWidth - 2,
        kCellHeight - 2, outcome.ok() ? heat_colour(ratio) : "#555", x + kCellWidth / 2,
        y + kCellHeight - 6, outcome.ok() ? ratio_text(ratio) : "✕");
  }

 private:
  std::string row_label(const std::vector<i64>& line) const {
    std::string text;
    for (size_t i = 0; i < line.size(); ++i)
      text += fmt::format("{}{}={}", i > 0 ? " " : "", rows_.names[i], line[i]);
    return text;
  }

  void widen_for(const std::string& label) {
    left_ = std::max(left_, std::ceil(kLetterWidth * static_cast<double>(label.size())) + 8);
  }

  std::string label(const std::string& text, double y) const {
    return fmt::format(R"(<text class="end" x="{}" y="{}">{}</text>)", left_ - 5, y, escaped(text));
  }

  Side columns_;
  Side rows_;
  double left_ = 0;
  double top_ = 0;
};

}  // namespace

std::string heat_maps(const std::vector<Trial>& trials, const std::string& winner) {
  std::map<std::string, Trials> families;
  double winners_seconds = kNever;
  for (const Trial& trial : trials) {
    families[trial.schedule.family].push_back(&trial);
    if (trial.schedule.text() == winner) winners_seconds = best_seconds({&trial});
  }
  if (winners_seconds == kNever || winners_seconds <= 0)
    return "<p>The record has no trials. One that was merged from an exported table has none.</p>";
  std::multimap<double, std::string> figures;
  for (const auto& [family, own] : families) {
    const Grid grid(own);
    std::string content = grid.frame();
    for (const Trial* trial : own)
      content += grid.cell(*trial, winners_seconds, trial->schedule.text() == winner);
    const bool has_won = Schedule::parse(winner).family == family;
    const double best = has_won ? 0 : best_seconds(own) / winners_seconds;
    figures.emplace(
        best,
        fmt::format("<figure><figcaption><b>{}</b> {}</figcaption>{}</figure>", escaped(family),
                    has_won ? "won" : (best == kNever ? "failed" : "at best " + times(best)),
                    svg(grid.width(), grid.height(), "The trials of " + family, content)));
  }
  std::string text = R"(<div class="maps">)";
  for (const auto& [best, figure] : figures) text += figure;
  return text + "</div>";
}

}  // namespace pooltune::html
