#include "tuner/database/schema.h"

#include <array>

#include "kernels/base/error.h"
#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/results/result_json.h"

namespace pooltune::schema {
namespace {

constexpr std::array kFormat1{
    R"(CREATE TABLE records (
  backend TEXT NOT NULL, device TEXT NOT NULL, threads INTEGER NOT NULL, cache TEXT NOT NULL,
  plugin TEXT NOT NULL, key TEXT NOT NULL, tuned_at TEXT NOT NULL, schedule TEXT NOT NULL,
  kinship TEXT NOT NULL, name TEXT NOT NULL, config TEXT NOT NULL,
  time_us REAL NOT NULL, spread REAL NOT NULL, floor_us REAL NOT NULL, default_us REAL NOT NULL,
  bytes INTEGER NOT NULL, baselines TEXT NOT NULL,
  strategy TEXT NOT NULL, space TEXT NOT NULL, budget REAL NOT NULL, finished INTEGER NOT NULL,
  environment TEXT NOT NULL, tuning_s REAL NOT NULL, trial_count INTEGER NOT NULL,
  trials TEXT NOT NULL,
  UNIQUE (backend, device, threads, cache, plugin, key, tuned_at, schedule)))",
    "CREATE INDEX records_by_kinship ON records (backend, device, threads, cache, plugin, kinship)",
    R"(CREATE TABLE progress (
  backend TEXT NOT NULL, device TEXT NOT NULL, threads INTEGER NOT NULL, cache TEXT NOT NULL,
  plugin TEXT NOT NULL, key TEXT NOT NULL, environment TEXT NOT NULL, trials TEXT NOT NULL,
  UNIQUE (backend, device, threads, cache, plugin, key)))"};

constexpr std::array kFormat2{
    "ALTER TABLE records ADD COLUMN doubt TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE records ADD COLUMN replaces TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE records ADD COLUMN yielded INTEGER NOT NULL DEFAULT 0",
    "CREATE TABLE aliases (key TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (key, name))"};

Json json_in(const std::string& cell, std::string_view column) {
  Json json = Json::parse(cell, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw InputError("its cell \"{}\" is cut off, or no JSON", column);
  return json;
}

}  // namespace

void upgrade(sqlite::Connection& connection, i64 format) {
  if (format < 1) {
    for (const char* statement : kFormat1) connection.run(statement);
  }
  if (format < 2) {
    for (const char* statement : kFormat2) connection.run(statement);
  }
  connection.run(fmt::format("PRAGMA application_id = {}", kApplicationId));
  connection.run(fmt::format("PRAGMA user_version = {}", kFormat));
}

// Trials that are not wanted are still looked at, so that all commands find the same rows damaged.
std::string record_columns(i64 format, bool with_trials) {
  return fmt::format(
      "backend, device, threads, cache, plugin, name, key, tuned_at, schedule, kinship, config, "
      "time_us, spread, floor_us, default_us, bytes, baselines, strategy, space, budget, finished, "
      "environment, tuning_s, trial_count, {}, {}",
      with_trials ? "trials" : "iif(json_valid(trials), '[]', '')",
      format < 2 ? "'', '[]', 0" : "doubt, replaces, yielded");
}

void read_record(sqlite::Row& row, Record& record) {
  Times& times = record.times;
  SearchFacts& search = record.search;
  record.subject.scope = {row.text(), row.text(), row.integer(), row.text(), row.text()};
  for (std::string* text :
       {&record.subject.name, &record.key, &search.at, &record.schedule, &record.kinship})
    *text = row.text();
  record.subject.problem = ProblemText(row.text());
  if (record.key != record.subject.problem.config) json_in(record.key, "key");
  Schedule::parse(record.schedule);
  for (double* real : {&times.time_us, &times.spread, &times.floor_us, &times.default_us})
    *real = row.real();
  if (!(times.time_us > 0)) throw InputError("its time is no number above 0");
  times.bytes = row.integer();
  times.baselines = baselines_from_json(json_in(row.text(), "baselines"));
  search.strategy = row.text();
  search.space = read_narrowing(json_in(row.text(), "space"));
  search.budget = row.real();
  search.finished = row.integer() != 0;
  record.environment = environment_from_json(json_in(row.text(), "environment"));
  search.seconds = row.real();
  search.trial_count = row.integer();
  record.trials = trials_in(row.text());
  times.doubt = doubt_named(row.text());
  search.replaces = texts_from_json(json_in(row.text(), "replaces"));
  search.has_yielded = row.integer() != 0;
}

bool insert_record(sqlite::Connection& connection, const Record& record) {
  const Scope& scope = record.subject.scope;
  const Times& times = record.times;
  const SearchFacts& search = record.search;
  return connection.run(
             "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
             "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
             {scope.backend,
              scope.device,
              scope.threads,
              scope.cache,
              scope.plugin,
              record.key,
              search.at,
              record.schedule,
              record.kinship,
              record.subject.name,
              record.subject.problem.config,
              times.time_us,
              times.spread,
              times.floor_us,
              times.default_us,
              times.bytes,
              json_text(times.baselines),
              search.strategy,
              json_text(to_config(search.space)),
              search.budget,
              i64{search.finished ? 1 : 0},
              text_of(record.environment),
              search.seconds,
              search.trial_count,
              text_of(record.trials),
              name_of(times.doubt),
              json_text(search.replaces),
              i64{search.has_yielded ? 1 : 0}}) > 0;
}

std::string text_of(const std::vector<Trial>& trials) { return json_text(to_json(trials)); }

std::string text_of(const Environment& environment) { return json_text(environment); }

std::vector<Trial> trials_in(const std::string& text) {
  return trials_from_json(json_in(text, "trials"));
}

}  // namespace pooltune::schema
