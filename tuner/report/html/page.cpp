#include "tuner/report/html/page.h"

#include <fmt/core.h>
#include <cmath>

#include "tuner/base/statistics.h"
#include "tuner/base/units.h"
#include "tuner/report/html/charts.h"
#include "tuner/report/html/heat_map.h"
#include "tuner/report/html/markup.h"
#include "tuner/report/html/style.h"

namespace pooltune::html {
namespace {

// Up to this many problems, their sweeps start unfolded. With more, a histogram is worth its room.
constexpr size_t kFew = 12;
constexpr const char* kDefault = "the default";

struct Line {
  explicit Line(const Record& stored) : record(&stored) {
    if (stored.times.floor_us > 0 && std::isfinite(stored.times.floor_us))
      over_floor = stored.times.time_us / stored.times.floor_us;
    if (stored.times.default_us > 0)
      speed_ups[kDefault] = stored.times.default_us / stored.times.time_us;
    for (const auto& [name, time] : stored.times.baselines) {
      if (time > 0) speed_ups[name] = time / stored.times.time_us;
    }
  }

  const Record* record;
  double over_floor = 0;  // 0 if the floor is unknown
  std::map<std::string, double> speed_ups;
};

std::string conditions_of(const Scope& scope) {
  std::string text = scope.backend;
  if (scope.threads > 0)
    text += fmt::format(", up to {} thread{}", scope.threads, scope.threads > 1 ? "s" : "");
  text += fmt::format(", {} cache", scope.cache);
  return escaped(scope.plugin.empty() ? text : text + ", plugin " + scope.plugin);
}

std::string sweep_of(const Line& line) {
  const Record& record = *line.record;
  std::string rivals;
  for (const auto& [name, speed_up] : line.speed_ups)
    rivals +=
        fmt::format(", {} {} µs", escaped(name), format_number(speed_up * record.times.time_us));
  if (record.times.doubt != Doubt::none)
    rivals += fmt::format("; <b>{}</b>", explain(record.times.doubt));
  return fmt::format(
      R"(<div class="sweep"><p><code><b>{}</b></code> takes {} µs ± {:.1f}%; the floor {} µs{}. )"
      R"(The search ({}) made {} trials in {}{}.<br><code class="faint">{}</code></p>{}</div>)",
      escaped(record.schedule), format_number(record.times.time_us), 100 * record.times.spread,
      format_number(record.times.floor_us), rivals, escaped(record.search.strategy),
      record.search.trial_count, format_duration(record.search.seconds),
      record.search.finished ? "" : ", when its budget ran out",
      escaped(fmt::format("{:.400}", record.subject.problem.config)),
      heat_maps(record.trials, record.schedule));
}

// One device's problems, farthest from the floor first.
class Section {
 public:
  explicit Section(std::vector<Line> lines) : lines_(std::move(lines)) {
    std::stable_sort(lines_.begin(), lines_.end(),
                     [](const Line& a, const Line& b) { return a.over_floor > b.over_floor; });
    for (const Line& line : lines_) {
      if (line.over_floor > 0) over_floor_.push_back(line.over_floor);
      for (const auto& [name, speed_up] : line.speed_ups) speed_ups_[name].push_back(speed_up);
    }
    for (const auto& [name, all] : speed_ups_) {
      if (name != kDefault) rivals_.push_back(name);
    }
  }

  std::string summary() const {
    const auto tile = [](const std::string& figure, const std::string& caption) {
      return fmt::format("<div><b>{}</b><span>{}</span></div>", figure, caption);
    };
    std::string text =
        tile(std::to_string(lines_.size()), lines_.size() > 1 ? "problems" : "problem");
    if (!over_floor_.empty()) text += tile(times(geometric_mean(over_floor_)), "the floor");
    for (size_t rival = 0; rival < rivals_.size(); ++rival) {
      if (!speed_ups_.contains(rivals_[rival])) continue;
      const std::vector<double>& all = speed_ups_.at(rivals_[rival]);
      const std::string share =
          all.size() < lines_.size() ? fmt::format(", on {}", all.size()) : "";
      text += tile(times(geometric_mean(all)),
                   "as fast as " + rival_symbol(rival) + escaped(rivals_[rival]) + share);
    }
    if (lines_.size() > kFew) text += floor_histogram(over_floor_);
    return R"(<div class="summary">)" + text + "</div>\n";
  }

  std::string table() const {
    std::vector<double> all_speed_ups;
    for (const auto& [name, all] : speed_ups_)
      all_speed_ups.insert(all_speed_ups.end(), all.begin(), all.end());
    const Scale floors(over_floor_);
    const Scale gains(all_speed_ups);
    std::string text = fmt::format(
        R"(<div class="row head"><span>problem</span><span>input</span><span class="number">µs</span>)"
        R"(<span class="number">÷ floor</span><div>time ÷ floor{}</div>)"
        R"(<div>times as fast as each rival{}</div></div>)",
        floors.axis(), gains.axis());
    for (const Line& line : lines_) {
      const ProblemText& problem = line.record->subject.problem;
      const bool has_floor = line.over_floor > 0;
      text += fmt::format(
          R"(<details{0}><summary class="row"><span title="{1}">{1}</span>)"
          R"(<span class="faint" title="{2}">{2}</span><span class="number">{3}</span>)"
          R"(<span class="number">{4}</span>{5}{6}</summary>{7}</details>)"
          "\n",
          lines_.size() <= kFew ? " open" : "", escaped(line.record->subject.name),
          escaped(fmt::format("{} {} {}", problem.shape, problem.short_layout, problem.dtype)),
          format_number(line.record->times.time_us) +
              (line.record->times.doubt == Doubt::none ? "" : "?"),
          has_floor ? ratio_text(line.over_floor) : "-",
          has_floor ? floor_bar(floors, line.over_floor) : "<span></span>",
          rival_marks(gains, line.speed_ups, rivals_), sweep_of(line));
    }
    return text;
  }

 private:
  std::vector<Line> lines_;
  std::vector<double> over_floor_;
  std::map<std::string, std::vector<double>> speed_ups_;
  std::vector<std::string> rivals_{kDefault};
};

constexpr std::string_view kPage = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>pooltune report</title><style>{}</style></head><body>
<h1>pooltune report</h1>
<p class="faint">Written by pooltune {}. The floor is the time of a plain pass over a problem's bytes.
Summaries are geometric means. Click a problem for its sweep: each cell is one schedule's time over
the winner's, which is framed. Grey was not tried, and ✕ failed. Trials are short samples, so a cell
may be a little below 1; the best few were timed again to choose the winner.</p>
{}</body></html>
)";

}  // namespace

std::string page(std::span<const Record> records) {
  std::map<Scope, std::vector<Line>> devices;
  for (const Record& record : records) devices[record.subject.scope].emplace_back(record);
  std::string contents;
  std::string sections;
  int number = 0;
  for (const auto& [scope, lines] : devices) {
    const Section section(lines);
    contents += fmt::format(R"(<li><a href="#device{}">{}</a>: {}</li>)", ++number,
                            escaped(scope.device), conditions_of(scope));
    sections += fmt::format(
        R"(<section id="device{}"><h2>{}</h2><p class="faint">{}</p>{}{}</section>)", number,
        escaped(scope.device), conditions_of(scope), section.summary(), section.table());
  }
  if (devices.empty())
    sections = "<p>There are no records. Run <code>pooltune tune</code> first.</p>";
  return fmt::format(kPage, kStyle, POOLTUNE_VERSION,
                     (devices.size() > 1 ? "<ul>" + contents + "</ul>" : "") + sections);
}

}  // namespace pooltune::html
