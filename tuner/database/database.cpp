#include "tuner/database/database.h"

#include <filesystem>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

using sqlite::Parameter;

constexpr i64 kApplicationId = 0x706f6f6c;  // "pool"

constexpr std::array kSchema{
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

const std::string kInScope =
    "backend = ? AND device = ? AND threads = ? AND cache = ? AND plugin = ?";
const std::string kOfProblem = kInScope + " AND key = ?";

std::vector<Parameter> scope_and(const Scope& scope, std::initializer_list<Parameter> more) {
  std::vector<Parameter> parameters{scope.backend, scope.device, scope.threads, scope.cache,
                                    scope.plugin};
  for (const Parameter& parameter : more) parameters.push_back(parameter);
  return parameters;
}

// In the order of the table's columns.
std::vector<Parameter> values_of(const Record& r) {
  return scope_and(r.scope, {r.key,         r.tuned_at,   r.schedule,    r.kinship,
                             r.name,        r.config,     r.time_us,     r.spread,
                             r.floor_us,    r.default_us, r.bytes,       r.baselines,
                             r.strategy,    r.space,      r.budget,      i64{r.finished ? 1 : 0},
                             r.environment, r.tuning_s,   r.trial_count, r.trials});
}

Record record_of(sqlite::Row row) {
  Record r{.scope = {row.text(), row.text(), row.integer(), row.text(), row.text()}};
  for (std::string* text : {&r.key, &r.tuned_at, &r.schedule, &r.kinship, &r.name, &r.config})
    *text = row.text();
  for (double* real : {&r.time_us, &r.spread, &r.floor_us, &r.default_us}) *real = row.real();
  r.bytes = row.integer();
  for (std::string* text : {&r.baselines, &r.strategy, &r.space}) *text = row.text();
  r.budget = row.real();
  r.finished = row.integer() != 0;
  r.environment = row.text();
  r.tuning_s = row.real();
  r.trial_count = row.integer();
  r.trials = row.text();
  return r;
}

}  // namespace

Database::Database(std::string path) : path_(std::move(path)) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path_, ignored)) {
    throw InputError("the database {} is a folder; give --db a file, such as {}/pooltune.db", path_,
                     path_);
  }
  has_tables();
}

// Asked again until it is so, since another process may create the file at any time.
bool Database::has_tables() {
  if (has_tables_) return true;
  if (!connection_) {
    std::error_code error;
    if (!std::filesystem::exists(path_, error) && !error) return false;
    connection_.emplace(path_, /*writable=*/false);
  }
  // One statement, so that it sees the file before or after its creation, and not in between.
  connection_->run(
      "SELECT (SELECT count(*) FROM sqlite_master), application_id, user_version FROM "
      "pragma_application_id, pragma_user_version",
      {}, [&](sqlite::Row row) {
        const i64 tables = row.integer();
        const i64 application = row.integer();
        const i64 format = row.integer();
        if (tables == 0 && application == 0 && format == 0) return;
        if (application != kApplicationId) {
          throw InputError(
              "{} is another program's SQLite database, and was left as it is; choose another file "
              "with --db",
              path_);
        }
        if (format > kFormat) {
          throw InputError(
              "the database {} is in format {}, newer than this pooltune's {}, and was left as it "
              "is; upgrade pooltune, or choose another file with --db",
              path_, format, kFormat);
        }
        has_tables_ = true;
      });
  // SQLite reads a last page that was cut short as if it ended in zeros.
  const i64 page = connection_->integer("PRAGMA page_size");
  if (static_cast<i64>(std::filesystem::file_size(path_)) % page != 0) {
    throw InputError(
        "the database {} is truncated, and was left as it is; restore it from a copy, or move it "
        "away to start anew",
        path_);
  }
  return has_tables_;
}

std::vector<Record> Database::select(const std::string& condition,
                                     const std::vector<Parameter>& parameters, Which which,
                                     WithTrials trials) {
  std::vector<Record> found;
  if (!has_tables()) return found;
  const std::string sql = fmt::format(
      "SELECT backend, device, threads, cache, plugin, key, tuned_at, schedule, kinship, name, "
      "config, time_us, spread, "
      "floor_us, default_us, bytes, baselines, strategy, space, budget, finished, environment, "
      "tuning_s, trial_count, {} "
      "FROM records WHERE {} ORDER BY backend, device, threads, cache, plugin, key, finished DESC, "
      "tuned_at DESC, schedule",
      trials == WithTrials::yes ? "trials" : "'[]'", condition);
  std::pair<Scope, std::string> previous;
  connection_->run(sql, parameters, [&](sqlite::Row row) {
    Record record = record_of(row);
    const bool is_current = record.key != previous.second || record.scope != previous.first;
    previous = {record.scope, record.key};
    if (which == Which::all || is_current == (which == Which::current))
      found.push_back(std::move(record));
  });
  return found;
}

std::vector<Record> Database::history(const Scope& scope, const std::string& key,
                                      WithTrials trials) {
  return select(kOfProblem, scope_and(scope, {key}), Which::all, trials);
}

std::vector<Record> Database::kin(const Scope& scope, const std::string& kinship) {
  return select(kInScope + " AND kinship = ?", scope_and(scope, {kinship}), Which::current,
                WithTrials::no);
}

std::vector<Record> Database::records(Which which, WithTrials trials) {
  return select("1", {}, which, trials);
}

void Database::prepare_to_write() {
  if (is_writable_) return;
  connection_.emplace(path_, /*writable=*/true);
  // A write that is rolled back finds an unwritable folder too, where the journal has to go.
  const bool creates = !has_tables();
  connection_->transaction(
      [&] {
        if (!has_tables()) {
          for (const char* statement : kSchema) connection_->run(statement);
        }
        connection_->run(fmt::format("PRAGMA application_id = {}", kApplicationId));
        connection_->run(fmt::format("PRAGMA user_version = {}", kFormat));
      },
      /*commit=*/creates);
  is_writable_ = true;
}

i64 Database::add(std::span<const Record> records) {
  prepare_to_write();
  i64 added = 0;
  connection_->transaction([&] {
    for (const Record& record : records) {
      const i64 inserted = connection_->run(
          "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
          "?, ?, ?, ?, ?, ?, ?, ?, ?)",
          values_of(record));
      added += inserted;
      if (inserted > 0) {
        connection_->run("DELETE FROM progress WHERE " + kOfProblem,
                         scope_and(record.scope, {record.key}));
        continue;
      }
      // An exported table has no trials, and may have been merged before its database.
      std::vector<Parameter> parameters =
          scope_and(record.scope, {record.key, record.tuned_at, record.schedule});
      parameters.insert(parameters.begin(), record.trials);
      connection_->run("UPDATE records SET trials = ?1 WHERE " + kOfProblem +
                           " AND tuned_at = ? AND schedule = ? AND trials = '[]' AND ?1 != '[]'",
                       parameters);
    }
  });
  return added;
}

void Database::remove(std::span<const Record> records) {
  if (records.empty()) return;
  prepare_to_write();
  connection_->transaction([&] {
    for (const Record& record : records) {
      connection_->run(
          "DELETE FROM records WHERE " + kOfProblem + " AND tuned_at = ? AND schedule = ?",
          scope_and(record.scope, {record.key, record.tuned_at, record.schedule}));
    }
  });
}

void Database::save_progress(const Record& draft) {
  prepare_to_write();
  connection_->transaction([&] {
    connection_->run("INSERT OR REPLACE INTO progress VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                     scope_and(draft.scope, {draft.key, draft.environment, draft.trials}));
  });
}

std::optional<std::string> Database::saved_trials(const Record& draft) {
  std::optional<std::string> trials;
  if (!has_tables()) return trials;
  connection_->run("SELECT trials FROM progress WHERE " + kOfProblem + " AND environment = ?",
                   scope_and(draft.scope, {draft.key, draft.environment}),
                   [&](sqlite::Row row) { trials = row.text(); });
  return trials;
}

}  // namespace pooltune
