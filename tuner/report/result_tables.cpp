#include "tuner/report/result_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "kernels/schedule/schedule.h"
#include "tuner/config/json.h"
#include "tuner/measure/statistics.h"
#include "tuner/report/table.h"
#include "tuner/report/units.h"

namespace pooltune {
namespace {

using Cell = Table::Cell;
using Rows = std::vector<const Json*>;
using enum Table::Align;
using enum Table::Tone;

double number(const Json& row, const std::string& key) {
  const auto found = row.find(key);
  return found != row.end() && found->is_number() ? found->get<double>() : 0;
}

std::string text(const Json& row, const char* key) {
  const auto found = row.find(key);
  return found != row.end() && found->is_string() ? found->get<std::string>() : "";
}

double ratio(double top, double bottom) { return top > 0 && bottom > 0 ? top / bottom : 0; }
double gain(const Json& row) { return ratio(number(row, "default_us"), number(row, "time_us")); }
double over_floor(const Json& row) {
  return ratio(number(row, "time_us"), number(row, "floor_us"));
}

double speed_up(const Json& row, const std::string& baseline) {
  return ratio(number(row.value("baselines", Json::object()), baseline), number(row, "time_us"));
}

Cell figure(double value, Table::Tone tone = plain) {
  return value > 0 ? Cell(format_number(value), tone) : Cell("-", faint);
}

// Without what says nothing, to leave room for the name.
std::string short_schedule(const Json& row) {
  Schedule schedule = Schedule::parse(text(row, "schedule"));
  std::erase_if(schedule.settings, [&](const auto& setting) {
    return setting == Settings::value_type("stream", 0) ||
           setting == Settings::value_type("bypass", 0) ||
           (setting.first == "threads" && row["threads"] == 1);
  });
  return schedule.text();
}

Cell schedule_cell(const Json& row) {
  if (row.contains("error")) return {"failed", bad};
  return row["schedule"].is_null() ? Cell(text(row, "note"), faint) : Cell(short_schedule(row));
}

Cell verdict_cell(const Json& row) {
  const std::string verdict = text(row, "verdict");
  return {verdict, verdict == "wrong" || verdict == "slower"
                       ? bad
                       : (verdict == "inconclusive" ? plain : good)};
}

// A column, and how a row fills it.
struct Field {
  Table::Column column;
  std::function<Cell(const Json&)> cell;
};

std::set<std::string> baselines_in(const Rows& rows) {
  std::set<std::string> names;
  for (const Json* row : rows) {
    const Json baselines = row->value("baselines", Json::object());
    for (const auto& [name, time] : baselines.items()) names.insert(name);
  }
  return names;
}

Field number_field(std::string title, const char* key) {
  return {{std::move(title)}, [key](const Json& row) { return figure(number(row, key)); }};
}

Field text_field(std::string title, const char* key, bool may_shrink = false) {
  return {{std::move(title), left, may_shrink},
          [key](const Json& row) { return Cell(text(row, key)); }};
}

std::vector<Field> fields_of(ResultKind kind, const Rows& rows) {
  const Field schedule{{"schedule", left, true}, schedule_cell};
  const Field time = number_field("µs", "time_us");
  const Field floor{{"÷floor"}, [](const Json& row) {
                      return figure(over_floor(row), over_floor(row) <= 1.15 ? good : plain);
                    }};
  const Field verdict{{"verdict", left}, verdict_cell};
  const Field count{
      {"checked"}, [](const Json& row) {
        return Cell(row.contains("schedules") ? std::to_string(row["schedules"].size()) : "");
      }};
  switch (kind) {
    case ResultKind::verify:
      return {schedule, text_field("source", "source"), count, verdict};
    case ResultKind::check:
      return {number_field("old µs", "old_us"), number_field("new µs", "time_us"),
              number_field("new÷old", "ratio"), verdict};
    case ResultKind::diff:
      return {text_field("change", "change"), number_field("old µs", "old_us"),
              number_field("new µs", "time_us")};
    case ResultKind::bench: {
      std::vector<Field> fields{{{"family", left},
                                 [](const Json& row) {
                                   Cell cell = schedule_cell(row);
                                   cell.text = cell.text.substr(0, cell.text.find(':'));
                                   return cell;
                                 }},
                                text_field("source", "source"),
                                time,
                                {{"±%"},
                                 [](const Json& row) {
                                   return Cell(fmt::format("{:.1f}", 100 * number(row, "spread")),
                                               faint);
                                 }},
                                floor};
      for (const std::string& name : baselines_in(rows)) {
        fields.push_back({{name + "÷"}, [name](const Json& row) {
                            return figure(speed_up(row, name),
                                          speed_up(row, name) < 1 ? bad : plain);
                          }});
      }
      return fields;
    }
    default:
      return {schedule,
              time,
              {{"gain"}, [](const Json& row) { return figure(gain(row)); }},
              {{"GB/s"},
               [](const Json& row) {
                 return figure(ratio(number(row, "bytes") / 1e3, number(row, "time_us")));
               }},
              floor};
  }
}

std::string mean_of(const Rows& rows, const std::function<double(const Json&)>& value) {
  std::vector<double> values;
  for (const Json* row : rows) {
    if (value(*row) > 0) values.push_back(value(*row));
  }
  return values.empty() ? "" : format_number(geometric_mean(values));
}

std::string summary_of(ResultKind kind, const Rows& rows) {
  if (kind != ResultKind::tune && kind != ResultKind::bench) return "";
  std::map<std::string, Rows> by_layout;
  for (const Json* row : rows)
    by_layout[(*row)["layout"].is_null() ? "sequences" : text(*row, "layout")].push_back(row);
  std::string summary;
  for (const auto& [layout, group] : by_layout) {
    std::vector<std::string> parts;
    const auto add = [&](const std::string& mean, std::string_view words) {
      if (!mean.empty()) parts.push_back(fmt::format("{}× {}", mean, words));
    };
    add(mean_of(group, over_floor), "the floor's time");
    add(mean_of(group, gain), "as fast as the default");
    for (const std::string& name : baselines_in(group)) {
      add(mean_of(group, [&](const Json& row) { return speed_up(row, name); }),
          "as fast as " + printable(name));
    }
    if (!parts.empty()) summary += fmt::format("  {}: {}\n", layout, fmt::join(parts, ", "));
  }
  return summary.empty() ? "" : "Geometric means\n" + summary;
}

std::string title_of(const Json& row) {
  const i64 threads = row["threads"];
  return printable(fmt::format(
      "{}: {}{}, {} cache{}", text(row, "backend"), text(row, "device"),
      threads == 0 ? "" : fmt::format(", {} thread{}", threads, threads == 1 ? "" : "s"),
      text(row, "cache"), row.contains("plugin") ? ", plugin " + text(row, "plugin") : ""));
}

std::string device_table(ResultKind kind, const Rows& rows, bool colour) {
  // The type and the shape get a column only where they tell rows apart.
  std::set<std::string> dtypes;
  std::set<std::string> labels;
  for (const Json* row : rows) {
    dtypes.insert(text(*row, "dtype"));
    labels.insert(text(*row, "name") + short_layout(*row) + text(*row, "dtype"));
  }
  const std::vector<Field> fields = fields_of(kind, rows);
  std::vector<Table::Column> columns{
      {"problem", left, true}, {"shape", left}, {"layout", left}, {"type", left}};
  for (const Field& field : fields) columns.push_back(field.column);
  Table table(columns);
  std::string notes;
  for (const Json* row : rows) {
    std::vector<Cell> cells{text(*row, "name"),
                            labels.size() < rows.size() ? short_shape(*row) : "",
                            short_layout(*row), dtypes.size() > 1 ? text(*row, "dtype") : ""};
    for (const Field& field : fields) cells.push_back(field.cell(*row));
    table.add(std::move(cells));
    const std::string note =
        text(*row, "error") + text(*row, "reason") +
        ((*row)["schedule"].is_null() && kind != ResultKind::check ? "" : text(*row, "note"));
    if (!note.empty())
      notes +=
          printable(fmt::format("{} {}: {}", text(*row, "name"), short_layout(*row), note)) + '\n';
  }
  return fmt::format("{}{}\n{}{}{}", title_of(*rows[0]),
                     dtypes.size() == 1 ? ", " + printable(*dtypes.begin()) : "",
                     table.text(colour), summary_of(kind, rows), notes);
}

}  // namespace

std::string short_layout(const Json& row) {
  if (row["layout"].is_null()) return "";
  const std::string spatial =
      std::string("dhw").substr(5 - std::clamp<size_t>(row["problem"]["shape"].size(), 3, 5));
  return row["layout"] == "channels_first" ? "nc" + spatial : "n" + spatial + "c";
}

std::string task_label(const Json& row) {
  return fmt::format("{} {} {} on {}", text(row, "name"),
                     row["layout"].is_null() ? "sequences" : short_layout(row), text(row, "dtype"),
                     text(row, "backend"));
}

std::string short_shape(const Json& row) {
  const Json& problem = row["problem"];
  if (!problem.contains("shape")) return problem["width"].dump();
  return fmt::to_string(fmt::join(problem["shape"].get<std::vector<i64>>(), "x"));
}

std::string number_text(const Json& row, const char* key) { return figure(number(row, key)).text; }

std::string result_tables(ResultKind kind, const Json& rows, bool colour) {
  std::map<std::string, Rows> by_device;
  for (const Json& row : rows) by_device[title_of(row)].push_back(&row);
  std::string tables;
  for (const auto& [title, group] : by_device)
    tables += (tables.empty() ? "" : "\n") + device_table(kind, group, colour);
  return tables;
}

std::string record_details(const Json& row, bool colour) {
  const Json& search = row["search"];
  std::string details = fmt::format(
      "{}\n  on        {}\n  problem   {}\n  schedule  {}\n  time      {} µs ±{:.1f}%, floor {} "
      "µs, default {} µs\n"
      "  search    {}{}, {} trials in {}, at {}\n  built     {}\n",
      printable(text(row, "name")), title_of(row), row["problem"].dump(),
      printable(text(row, "schedule")), number_text(row, "time_us"), 100 * number(row, "spread"),
      number_text(row, "floor_us"), number_text(row, "default_us"),
      printable(text(search, "strategy")),
      search["finished"] == true ? "" : " (cut short by its budget)", number(search, "trials"),
      format_duration(number(search, "seconds")), printable(text(search, "at")),
      json_text(row["environment"]));
  std::vector<Json> trials(row["trials"].begin(), row["trials"].end());
  const auto rank = [](const Json& trial) {
    return std::pair(!trial.contains("time_us"), number(trial, "time_us"));
  };
  std::stable_sort(trials.begin(), trials.end(),
                   [&](const Json& a, const Json& b) { return rank(a) < rank(b); });
  Table table({{"  trial", left}, {"µs"}, {"result", left}});
  for (const Json& trial : trials) {
    const bool has_won = trial["schedule"] == row["schedule"];
    Cell result(has_won ? "winner" : (trial.contains("finalist") ? "finalist" : ""),
                has_won ? good : plain);
    if (trial.contains("reason"))
      result = {text(trial, "status") + ": " + text(trial, "reason"), bad};
    table.add({"  " + text(trial, "schedule"), figure(number(trial, "time_us")), result});
  }
  return trials.empty() ? details : details + table.text(colour);
}

}  // namespace pooltune
