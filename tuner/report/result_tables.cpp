#include "tuner/report/result_tables.h"

#include <fmt/format.h>
#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "tuner/base/statistics.h"
#include "tuner/base/units.h"
#include "tuner/report/table.h"

namespace pooltune {
namespace {

using Cell = Table::Cell;
using Rows = std::vector<const Result*>;
using Figure = std::function<double(const Result&)>;
using enum Table::Align;
using enum Table::Tone;

const Times& times_of(const Result& row) {
  static const Times kNone;
  return row.times ? *row.times : kNone;
}

double ratio(double top, double bottom) { return top > 0 && bottom > 0 ? top / bottom : 0; }
double time_of(const Result& row) { return times_of(row).time_us; }
double gain(const Result& row) { return ratio(times_of(row).default_us, time_of(row)); }
double over_floor(const Result& row) { return ratio(time_of(row), times_of(row).floor_us); }

double speed_up(const Result& row, const std::string& baseline) {
  const auto found = times_of(row).baselines.find(baseline);
  return found != times_of(row).baselines.end() ? ratio(found->second, time_of(row)) : 0;
}

Cell figure(double value, Table::Tone tone = plain) {
  return {figure_text(value), value > 0 ? tone : faint};
}

// Without what says nothing, to leave room for the name.
std::string short_schedule(const Result& row) {
  Schedule schedule = Schedule::parse(row.schedule);
  std::erase_if(schedule.settings, [&](const auto& setting) {
    return setting == Settings::value_type("stream", 0) ||
           setting == Settings::value_type("bypass", 0) ||
           (setting.first == "threads" && row.subject.scope.threads == 1);
  });
  return schedule.text();
}

Cell schedule_cell(const Result& row) {
  if (!row.error.empty()) return {"failed", bad};
  return row.schedule.empty() ? Cell(row.note, faint) : Cell(short_schedule(row));
}

Cell family_cell(const Result& row) {
  Cell cell = schedule_cell(row);
  cell.text = cell.text.substr(0, cell.text.find(':'));
  return cell;
}

Cell time_cell(const Result& row) {
  return times_of(row).doubt == Doubt::none ? figure(time_of(row))
                                            : Cell(figure_text(time_of(row)) + '?', bad);
}

Cell verdict_cell(const Result& row) {
  return {std::string(name_of(row.verdict)),
          is_finding(row.verdict) ? bad : (row.verdict <= Verdict::skipped ? plain : good)};
}

// A column, and how a result fills it.
struct TableField {
  Table::Column column;
  std::function<Cell(const Result&)> cell;
};

TableField number_field(std::string title, Figure value) {
  return {{std::move(title)},
          [value = std::move(value)](const Result& row) { return figure(value(row)); }};
}

std::set<std::string> baselines_in(const Rows& rows) {
  std::set<std::string> names;
  for (const Result* row : rows) {
    for (const auto& [name, time] : times_of(*row).baselines) names.insert(name);
  }
  return names;
}

std::vector<TableField> fields_of(ResultKind kind, const Rows& rows) {
  const TableField schedule{{"schedule", left, true}, schedule_cell};
  const TableField source{{"source", left},
                          [](const Result& row) { return Cell(std::string(name_of(row.source))); }};
  const TableField time{{"µs"}, time_cell};
  const TableField old_time =
      number_field("old µs", [](const Result& row) { return row.comparison.old_us; });
  const TableField new_time{{"new µs"}, time_cell};
  const TableField floor{{"÷floor"}, [](const Result& row) {
                           return figure(over_floor(row), over_floor(row) <= 1.15 ? good : plain);
                         }};
  const TableField verdict{{"verdict", left}, verdict_cell};
  const TableField count{
      {"checked"}, [](const Result& row) {
        return Cell(row.schedules.empty() ? "" : std::to_string(row.schedules.size()));
      }};
  switch (kind) {
    case ResultKind::verify:
      return {schedule, source, count, verdict};
    case ResultKind::check:
      return {old_time, new_time,
              number_field("new÷old", [](const Result& row) { return row.comparison.ratio; }),
              count, verdict};
    case ResultKind::diff:
      return {{{"change", left}, [](const Result& row) { return Cell(row.change); }},
              old_time,
              new_time};
    case ResultKind::bench: {
      const TableField spread{{"±%"}, [](const Result& row) {
                                return Cell(fmt::format("{:.1f}", 100 * times_of(row).spread),
                                            faint);
                              }};
      std::vector<TableField> fields{{{"family", left}, family_cell}, source, time, spread, floor};
      for (const std::string& name : baselines_in(rows)) {
        fields.push_back({{name + "÷"}, [name](const Result& row) {
                            return figure(speed_up(row, name),
                                          speed_up(row, name) < 1 ? bad : plain);
                          }});
      }
      return fields;
    }
    default:
      return {schedule, time, number_field("gain", gain),
              number_field("GB/s",
                           [](const Result& row) {
                             return ratio(real(times_of(row).bytes) / 1e3, time_of(row));
                           }),
              floor};
  }
}

std::string mean_of(const Rows& rows, const Figure& value) {
  std::vector<double> values;
  for (const Result* row : rows) {
    if (value(*row) > 0) values.push_back(value(*row));
  }
  return values.empty() ? "" : format_number(geometric_mean(values));
}

std::string summary_of(ResultKind kind, const Rows& rows) {
  if (kind != ResultKind::tune && kind != ResultKind::bench) return "";
  std::map<std::string, Rows> by_layout;
  for (const Result* row : rows) {
    const std::string& layout = row->subject.problem.layout;
    by_layout[layout.empty() ? "sequences" : layout].push_back(row);
  }
  std::string summary;
  for (const auto& [layout, group] : by_layout) {
    std::vector<std::string> parts;
    const auto add = [&](const std::string& mean, std::string_view words) {
      if (!mean.empty()) parts.push_back(fmt::format("{}× {}", mean, words));
    };
    add(mean_of(group, over_floor), "the floor's time");
    add(mean_of(group, gain), "as fast as the default");
    for (const std::string& name : baselines_in(group)) {
      add(mean_of(group, [&](const Result& row) { return speed_up(row, name); }),
          "as fast as " + printable(name));
    }
    if (!parts.empty())
      summary += fmt::format("  {}: {}\n", printable(layout), fmt::join(parts, ", "));
  }
  return summary.empty() ? "" : "Geometric means\n" + summary;
}

std::string title_of(const Scope& scope) {
  return printable(
      fmt::format("{}: {}{}, {} cache{}", scope.backend, scope.device,
                  scope.threads == 0
                      ? ""
                      : fmt::format(", {} thread{}", scope.threads, scope.threads == 1 ? "" : "s"),
                  scope.cache, scope.plugin.empty() ? "" : ", plugin " + scope.plugin));
}

// The remarks on single rows, and one line for all that were timed on a busy machine.
std::string notes_on(ResultKind kind, const Rows& rows) {
  std::string notes;
  bool was_busy = false;
  for (const Result* each : rows) {
    Result row = *each;
    if (row.schedule.empty() && kind != ResultKind::check) row.note.clear();  // it is in the table
    if (row.times && row.times->doubt == Doubt::busy) {
      was_busy = true;
      row.times->doubt = Doubt::none;
    }
    if (const std::string remarks = row.remarks(); !remarks.empty())
      notes += printable(fmt::format("{} {}: {}", row.subject.name,
                                     row.subject.problem.short_layout, remarks)) +
               '\n';
  }
  return notes + (was_busy ? fmt::format("?: {}\n", explain(Doubt::busy)) : "");
}

std::string device_table(ResultKind kind, const Rows& rows, bool colour) {
  // The type and the shape get a column only where they tell rows apart.
  std::set<std::string> dtypes;
  std::set<std::string> labels;
  for (const Result* row : rows) {
    dtypes.insert(row->subject.problem.dtype);
    labels.insert(row->subject.label());
  }
  const std::vector<TableField> fields = fields_of(kind, rows);
  std::vector<Table::Column> columns{
      {"problem", left, true}, {"shape", left}, {"layout", left}, {"type", left}};
  for (const TableField& field : fields) columns.push_back(field.column);
  Table table(columns);
  for (const Result* row : rows) {
    const ProblemText& problem = row->subject.problem;
    std::vector<Cell> cells{row->subject.name, labels.size() < rows.size() ? problem.shape : "",
                            problem.short_layout, dtypes.size() > 1 ? problem.dtype : ""};
    for (const TableField& field : fields) cells.push_back(field.cell(*row));
    table.add(std::move(cells));
  }
  return fmt::format("{}{}\n{}{}{}", title_of(rows[0]->subject.scope),
                     dtypes.size() == 1 ? ", " + printable(*dtypes.begin()) : "",
                     table.text(colour), summary_of(kind, rows), notes_on(kind, rows));
}

std::string trials_table(const Result& record, bool colour) {
  std::vector<Trial> trials = record.trials;
  std::stable_sort(trials.begin(), trials.end(), [](const Trial& a, const Trial& b) {
    return std::pair(!a.outcome.ok(), a.outcome.seconds) <
           std::pair(!b.outcome.ok(), b.outcome.seconds);
  });
  Table table({{"  trial", left}, {"µs"}, {"result", left}});
  for (const auto& [schedule, outcome, is_finalist] : trials) {
    const bool has_won = schedule.text() == record.schedule;
    Cell result(has_won ? "winner" : (is_finalist ? "finalist" : ""), has_won ? good : plain);
    if (!outcome.ok())
      result = {fmt::format("{}: {}", name_of(outcome.status), outcome.reason), bad};
    table.add({"  " + schedule.text(), figure(outcome.seconds * 1e6), result});
  }
  return trials.empty() ? "" : table.text(colour);
}

}  // namespace

std::string figure_text(double value) { return value > 0 ? format_number(value) : "-"; }

std::string result_tables(ResultKind kind, const Results& results, bool colour) {
  std::map<std::string, Rows> by_device;
  for (const Result& row : results) by_device[title_of(row.subject.scope)].push_back(&row);
  std::string tables;
  for (const auto& [title, group] : by_device)
    tables += (tables.empty() ? "" : "\n") + device_table(kind, group, colour);
  return tables;
}

std::string record_details(const Result& record, bool colour) {
  const SearchFacts& search = record.search.value();
  const Times& times = times_of(record);
  std::string details = printable(record.subject.name) + '\n';
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) details += fmt::format("  {:<9} {}\n", label, printable(text));
  };
  add("also", fmt::to_string(fmt::join(record.subject.aliases, ", ")));
  add("on", title_of(record.subject.scope));
  add("problem", record.subject.problem.config);
  add("schedule", record.schedule);
  add("time",
      fmt::format("{} µs ±{:.1f}%, floor {} µs, default {} µs", figure_text(times.time_us),
                  100 * times.spread, figure_text(times.floor_us), figure_text(times.default_us)));
  add("doubt", std::string(explain(times.doubt)));
  add("search", fmt::format("{}{}, {} trials in {}, at {}", search.strategy,
                            search.finished ? "" : " (cut short by its budget)", search.trial_count,
                            format_duration(search.seconds), search.at));
  for (const auto& [name, value] : record.environment) add(name, value);
  return details + trials_table(record, colour);
}

}  // namespace pooltune
