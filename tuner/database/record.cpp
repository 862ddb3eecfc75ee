#include "tuner/database/record.h"

#include <fmt/chrono.h>

#include "kernels/base/error.h"
#include "kernels/problem/distance.h"
#include "tuner/config/config.h"
#include "tuner/config/fields.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/report/units.h"

namespace pooltune {
namespace {

// From the config alone, so that a record opens even if this build does not know its operator.
Json common_fields(const std::string& name, Json config, const Scope& scope) {
  Json layout = config.value("layout", Json());
  if (config.contains("data_format")) {
    layout = name_of(Value("data_format", config["data_format"]).choice(spellings::kLayouts));
  }
  Json row{{"name", name},
           {"layout", layout},
           {"dtype", config.value("dtype", "f32")},
           {"backend", scope.backend},
           {"schedule", nullptr},
           {"problem", std::move(config)},
           {"device", scope.device},
           {"threads", scope.threads},
           {"cache", scope.cache}};
  if (!scope.plugin.empty()) row["plugin"] = scope.plugin;
  return row;
}

}  // namespace

void set_problem(Record& record, const Problem& problem) {
  record.key = key_of(problem);
  record.kinship = kinship_of(problem);
  record.config = to_config_text(problem);
}

std::string current_time_text(double seconds_later) {
  const auto now = std::chrono::system_clock::now();
  const i64 microseconds = std::max<i64>(
      std::chrono::duration_cast<std::chrono::microseconds>(now.time_since_epoch()).count() +
          static_cast<i64>(std::max(seconds_later, -1e12) * 1e6),
      0);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}Z",
                     fmt::gmtime(static_cast<std::time_t>(microseconds / 1'000'000)),
                     microseconds % 1'000'000);
}

std::string trials_to_text(const std::vector<Trial>& trials) {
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
  return json_text(list);
}

std::vector<Trial> trials_from_text(const std::string& text) {
  std::vector<Trial> trials;
  for (const Json& item : Json::parse(text)) {
    Status status = Status::refused;
    for (const Status known : {Status::ok, Status::wrong, Status::crashed, Status::hung}) {
      if (item.at("status") == name_of(known)) status = known;
    }
    trials.push_back({Schedule::parse(item.at("schedule").get<std::string>()),
                      {status, item.value("time_us", 0.0) * 1e-6, item.value("reason", "")},
                      item.value("finalist", false)});
  }
  return trials;
}

Json row_of(const std::string& name, const Problem& problem, const Scope& scope) {
  return common_fields(name, to_config(problem), scope);
}

Json row_of(const Record& record) {
  Json row = common_fields(record.name, Json::parse(record.config), record.scope);
  row["schedule"] = record.schedule;
  row["time_us"] = record.time_us;
  row["spread"] = record.spread;
  row["floor_us"] = record.floor_us;
  row["default_us"] = record.default_us > 0 ? Json(record.default_us) : Json();
  row["bytes"] = record.bytes;
  row["baselines"] = Json::parse(record.baselines);
  row["search"] = {{"strategy", record.strategy},  {"space", Json::parse(record.space)},
                   {"budget_s", record.budget},    {"finished", record.finished},
                   {"trials", record.trial_count}, {"seconds", record.tuning_s},
                   {"at", record.tuned_at}};
  row["environment"] = Json::parse(record.environment);
  return row;
}

Scope scope_from_row(const Json& row) {
  const Fields fields(Value("", row), std::nullopt);
  return {fields.require("backend").text(), fields.require("device").text(),
          fields.require("threads").integer(0), fields.require("cache").text(),
          fields.find("plugin") ? fields.require("plugin").text() : ""};
}

Record record_from_row(const Json& row) {
  const Fields fields(Value("", row), std::nullopt);
  const Fields search(fields.require("search"), std::nullopt);
  const auto object_text = [](const Value& value) {
    if (!value.is_object()) value.refuse("an object");
    return json_text(value.json());
  };
  const Value default_us = fields.require("default_us");
  Record record{.scope = scope_from_row(row),
                .name = fields.require("name").text(),
                .schedule = Schedule::parse(fields.require("schedule").text()).text(),
                .time_us = fields.require("time_us").positive_number(),
                .spread = fields.require("spread").any_number(),
                .floor_us = fields.require("floor_us").any_number(),
                .default_us = default_us.json().is_null() ? 0 : default_us.positive_number(),
                .bytes = fields.require("bytes").integer(0),
                .baselines = object_text(fields.require("baselines")),
                .strategy = search.require("strategy").text(),
                .space = json_text(to_config(read_narrowing(search.require("space").json()))),
                .budget = search.require("budget_s").any_number(),
                .finished = search.require("finished").boolean(),
                .environment = object_text(fields.require("environment")),
                .tuned_at = search.require("at").text(),
                .tuning_s = search.require("seconds").any_number(),
                .trial_count = search.require("trials").integer(0)};
  set_problem(record, read_problem(fields.require("problem").json()));
  return record;
}

}  // namespace pooltune
