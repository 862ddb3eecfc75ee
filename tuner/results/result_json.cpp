#include "tuner/results/result_json.h"

#include "kernels/base/error.h"
#include "tuner/base/units.h"
#include "tuner/config/config.h"
#include "tuner/config/fields.h"
#include "tuner/config/json.h"

namespace pooltune {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json positive_or_null(double value) { return value > 0 ? Json(value) : Json(); }

Json common_fields(const Result& result) {
  const auto& [name, problem, scope, count, aliases] = result.subject;
  Json row{{"name", name},
           {"layout", text_or_null(problem.layout)},
           {"dtype", problem.dtype},
           {"backend", scope.backend},
           {"schedule", text_or_null(result.schedule)},
           {"problem", Json::parse(problem.config)},
           {"device", scope.device},
           {"threads", scope.threads},
           {"cache", scope.cache}};
  if (!scope.plugin.empty()) row["plugin"] = scope.plugin;
  if (count > 0) row["count"] = count;
  if (!aliases.empty()) row["aliases"] = aliases;
  return row;
}

void add_times(Json& row, const Result& result, bool with_default) {
  if (!result.times) {
    // Nothing to do takes no time; a failure has none.
    const Json none = result.ending == Ending::done && result.schedule.empty() ? Json(0) : Json();
    row["time_us"] = row["floor_us"] = none;
    if (with_default) row["default_us"] = none;
    return;
  }
  const Times& times = *result.times;
  row["time_us"] = positive_or_null(times.time_us);
  row["spread"] = times.spread;
  row["floor_us"] = times.floor_us;
  if (with_default) row["default_us"] = positive_or_null(times.default_us);
  if (times.doubt != Doubt::none) row["doubt"] = name_of(times.doubt);
}

void add_rivals(Json& row, const Times& times) {
  row["bytes"] = times.bytes;
  row["baselines"] = times.baselines;
}

void add_record(Json& row, const Result& result) {
  add_times(row, result, true);
  if (!result.search || !result.times) return;
  add_rivals(row, *result.times);
  const SearchFacts& search = *result.search;
  Json& facts = row["search"] = {{"strategy", search.strategy},
                                 {"space", to_config(search.space)},
                                 {"budget_s", search.budget},
                                 {"finished", search.finished},
                                 {"trials", search.trial_count},
                                 {"seconds", search.seconds},
                                 {"at", search.at}};
  if (!search.replaces.empty()) facts["replaces"] = search.replaces;
  if (search.has_yielded) facts["yielded"] = true;
  row["environment"] = result.environment;
}

void add_tuning(Json& row, const Result& result) {
  if (result.space.empty()) add_record(row, result);
  row["trials"] = result.trials_run;
  row["tuning_s"] = result.tuning_s;
  for (const auto& [family, parameters] : result.space) {
    Json& values = row["space"][family] = Json::object();
    for (const Parameter& parameter : parameters) values[parameter.name] = parameter.values;
  }
}

void add_comparison(Json& row, const Comparison& comparison) {
  if (!comparison.old_schedule.empty()) row["old_schedule"] = comparison.old_schedule;
  if (comparison.old_us > 0) row["old_us"] = comparison.old_us;
  if (comparison.ratio > 0) row["ratio"] = comparison.ratio;
  if (comparison.pairs > 0) row["pairs"] = comparison.pairs;
}

void add_candidates(Json& row, const Result& result) {
  Json list = Json::array();
  for (const Compiled& compiled : result.candidates) {
    list.push_back({{"schedule", compiled.schedule.text()},
                    {"registers", compiled.registers},
                    {"shared_bytes", compiled.shared_bytes},
                    {"spilled_bytes", compiled.spilled_bytes},
                    {"local_bytes", compiled.local_bytes}});
    if (compiled.schedule.text() == result.schedule) row.update(list.back());
  }
  row["candidates"] = std::move(list);
}

Fields fields_in(const Json& object, const char* name = "") {
  const Value value(name, object);
  if (!value.is_object()) value.refuse("an object");
  return {value, std::nullopt};
}

double number_or_zero(const Fields& fields, std::string_view key) {
  const std::optional<Value> value = fields.find(key);
  return value && !value->json().is_null() ? value->any_number() : 0;
}

std::string text_or_empty(const Fields& fields, std::string_view key) {
  const std::optional<Value> value = fields.find(key);
  return value ? value->text() : "";
}

}  // namespace

Json to_json(const Result& result, ResultKind kind) {
  using enum ResultKind;
  Json row = common_fields(result);
  if (kind == bench || kind == verify || kind == check || (kind == run && !result.schedule.empty()))
    row["source"] = name_of(result.source);
  if (kind == bench || kind == check) add_times(row, result, false);
  if (kind == bench) row["baselines"] = Json::object();
  if (kind == bench && result.times) add_rivals(row, *result.times);
  if (kind == records || kind == details || kind == diff) add_record(row, result);
  if (kind == tune) add_tuning(row, result);
  if (kind == details) row["trials"] = to_json(result.trials);
  if (kind == compile) add_candidates(row, result);
  if (kind == diff) row["change"] = result.change;
  add_comparison(row, result.comparison);
  for (const Schedule& schedule : result.schedules) row["schedules"].push_back(schedule.text());
  if (!result.rejected.empty()) row["rejected"] = to_json(result.rejected);
  if (kind == verify || kind == check) row["verdict"] = name_of(result.verdict);
  for (const auto& [key, text] :
       {std::pair{"reason", &result.reason}, {"note", &result.note}, {"error", &result.error}}) {
    if (!text->empty()) row[key] = *text;
  }
  return row;
}

Json to_json(const std::vector<Trial>& trials) {
  Json list = Json::array();
  for (const Trial& trial : trials) {
    Json& item = list.emplace_back(
        Json{{"schedule", trial.schedule.text()}, {"status", name_of(trial.outcome.status)}});
    if (trial.outcome.ok()) {
      item["time_us"] = to_microseconds(trial.outcome.seconds);
    } else {
      item["reason"] = trial.outcome.reason;
    }
    if (trial.is_finalist) item["finalist"] = true;
  }
  return list;
}

Subject subject_from_json(const Json& row) {
  const Fields fields = fields_in(row);
  const std::optional<Value> aliases = fields.find("aliases");
  return {.name = fields.require("name").text(),
          .problem = ProblemText(json_text(fields.require("problem").json())),
          .scope = {fields.require("backend").text(), fields.require("device").text(),
                    fields.require("threads").integer(0), fields.require("cache").text(),
                    text_or_empty(fields, "plugin")},
          .aliases = aliases ? texts_from_json(aliases->json()) : std::set<std::string>{}};
}

Times times_from_json(const Json& row) {
  const Fields fields = fields_in(row);
  return {.time_us = fields.require("time_us").positive_number(),
          .spread = number_or_zero(fields, "spread"),
          .floor_us = number_or_zero(fields, "floor_us"),
          .default_us = number_or_zero(fields, "default_us"),
          .bytes = fields.integer("bytes", 0, 0),
          .baselines = baselines_from_json(row.value("baselines", Json::object())),
          .doubt = doubt_named(text_or_empty(fields, "doubt"))};
}

Record record_from_json(const Json& row) {
  const Fields fields = fields_in(row);
  const Fields search = fields_in(fields.require("search").json(), "search");
  const std::optional<Value> replaces = search.find("replaces");
  return {
      .subject = subject_from_json(row),
      .schedule = Schedule::parse(fields.require("schedule").text()).text(),
      .times = times_from_json(row),
      .search = {.strategy = search.require("strategy").text(),
                 .space = read_narrowing(search.require("space").json()),
                 .budget = search.require("budget_s").any_number(),
                 .finished = search.require("finished").boolean(),
                 .trial_count = search.require("trials").integer(0),
                 .seconds = search.require("seconds").any_number(),
                 .at = search.require("at").text(),
                 .replaces = replaces ? texts_from_json(replaces->json()) : std::set<std::string>{},
                 .has_yielded = search.find("yielded") && search.require("yielded").boolean()},
      .environment = environment_from_json(fields.require("environment").json())};
}

std::vector<Trial> trials_from_json(const Json& list) {
  if (!list.is_array()) Value("trials", list).refuse("a list");
  std::vector<Trial> trials;
  for (const Json& item : list) {
    const Fields fields = fields_in(item, "a trial");
    const std::string status_name = fields.require("status").text();
    Status status = Status::refused;
    for (const Status known : {Status::ok, Status::wrong, Status::crashed, Status::hung}) {
      if (status_name == name_of(known)) status = known;
    }
    trials.push_back(
        {Schedule::parse(fields.require("schedule").text()),
         {status, number_or_zero(fields, "time_us") * 1e-6, text_or_empty(fields, "reason")},
         fields.find("finalist").has_value()});
  }
  return trials;
}

std::map<std::string, double> baselines_from_json(const Json& object) {
  fields_in(object, "baselines");
  std::map<std::string, double> times;
  for (const auto& [name, time] : object.items())
    times[name] = Value("a baseline's time", time).any_number();
  return times;
}

Environment environment_from_json(const Json& object) {
  fields_in(object, "environment");
  Environment environment;
  for (const auto& [name, value] : object.items())
    environment[name] = value.is_string() ? value.get<std::string>() : json_text(value);
  return environment;
}

std::set<std::string> texts_from_json(const Json& list) {
  const Value value("a list", list);
  std::set<std::string> texts;
  for (i64 i = 0; i < value.size(); ++i) texts.insert(value.item(i).text());
  return texts;
}

Doubt doubt_named(std::string_view name) {
  if (name.empty()) return Doubt::none;
  return name == name_of(Doubt::below_floor) ? Doubt::below_floor : Doubt::busy;
}

}  // namespace pooltune
