#include "tuner/database/database.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "kernels/base/error.h"
#include "tuner/base/printable.h"
#include "tuner/database/schema.h"
#include "tuner/results/succession.h"

namespace pooltune {
namespace {

const std::string kInScope =
    "backend = ? AND device = ? AND threads = ? AND cache = ? AND plugin = ?";
const std::string kOfProblem = kInScope + " AND key = ?";

std::vector<sqlite::Parameter> scope_and(const Scope& scope,
                                         std::initializer_list<sqlite::Parameter> more) {
  std::vector<sqlite::Parameter> parameters{scope.backend, scope.device, scope.threads, scope.cache,
                                            scope.plugin};
  for (const sqlite::Parameter& parameter : more) parameters.push_back(parameter);
  return parameters;
}

const std::string kOfRecord = kOfProblem + " AND tuned_at = ? AND schedule = ?";

std::vector<sqlite::Parameter> identity_of(const Record& record) {
  return scope_and(record.subject.scope, {record.key, record.search.at, record.schedule});
}

// Each record of a problem is also known by the others' names.
void share_names(std::span<Record> history, std::set<std::string> names) {
  for (const Record& record : history) names.insert(record.subject.name);
  for (Record& record : history) {
    record.subject.aliases = names;
    record.subject.aliases.erase(record.subject.name);
  }
}

}  // namespace

Database::Database(std::string path) : path_(std::move(path)) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path_, ignored)) {
    throw InputError("the database {} is a folder; give --db a file, such as {}/pooltune.db", path_,
                     path_);
  }
  format();
}

// Asked again until it is the newest, since another process may create or upgrade the file at any
// time.
i64 Database::format() {
  if (format_ == schema::kFormat) return format_;
  if (!connection_) {
    std::error_code error;
    if (!std::filesystem::exists(path_, error) && !error) return 0;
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
        if (application != schema::kApplicationId) {
          throw InputError(
              "{} is another program's SQLite database, and was left as it is; choose another file "
              "with --db",
              path_);
        }
        if (format > schema::kFormat) {
          throw InputError(
              "the database {} is in format {}, newer than this pooltune's {}, and was left as it "
              "is; upgrade pooltune, or choose another file with --db",
              path_, format, schema::kFormat);
        }
        format_ = format;
      });
  // SQLite reads a last page that was cut short as if it ended in zeros.
  const i64 page = connection_->integer("PRAGMA page_size");
  if (static_cast<i64>(std::filesystem::file_size(path_)) % page != 0) {
    throw InputError(
        "the database {} is truncated, and was left as it is; restore it from a copy, or move it "
        "away to start anew",
        path_);
  }
  return format_;
}

void Database::note_damage(i64 row, const Subject& subject, const std::string& fault) {
  if (std::any_of(damaged_.begin(), damaged_.end(),
                  [&](const Damaged& known) { return known.row == row; }))
    return;
  damaged_.push_back({row, subject});
  std::cerr << printable(fmt::format(
                   "pooltune: {}: row {} ({:.60}) is damaged and left out: {}; db prune removes it",
                   path_, row, subject.name, fault))
            << '\n';
}

std::vector<Record> Database::select(const std::string& condition,
                                     const std::vector<sqlite::Parameter>& parameters, Which which,
                                     WithTrials trials) {
  std::vector<Record> found;
  if (format() == 0) return found;
  std::vector<Record> history;
  const auto end_history = [&] {
    if (history.empty()) return;
    std::set<std::string> names;
    if (format_ >= 2) {
      connection_->run("SELECT name FROM aliases WHERE key = ?", {history[0].key},
                       [&](sqlite::Row row) { names.insert(row.text()); });
    }
    share_names(history, std::move(names));
    sort_current_first(history);
    std::move(history.begin() + (which == Which::superseded ? 1 : 0),
              which == Which::current ? history.begin() + 1 : history.end(),
              std::back_inserter(found));
    history.clear();
  };
  const std::string sql = fmt::format(
      "SELECT rowid, {} FROM records WHERE {} ORDER BY backend, device, threads, cache, plugin, "
      "key",
      schema::record_columns(format_, trials == WithTrials::yes), condition);
  connection_->run(sql, parameters, [&](sqlite::Row row) {
    const i64 number = row.integer();
    Record record;
    try {
      schema::read_record(row, record);
    } catch (const InputError& error) {
      return note_damage(number, record.subject, error.what());
    }
    if (!history.empty() &&
        (record.key != history[0].key || record.subject.scope != history[0].subject.scope))
      end_history();
    history.push_back(std::move(record));
  });
  end_history();
  return found;
}

std::vector<Record> Database::history(const Scope& scope, const std::string& key,
                                      WithTrials trials) {
  return select(kOfProblem, scope_and(scope, {key}), Which::all, trials);
}

std::vector<Record> Database::kin(const Scope& scope, const std::string& kinship) {
  return select("backend = ? AND device = ? AND plugin = ? AND kinship = ?",
                {scope.backend, scope.device, scope.plugin, kinship}, Which::current,
                WithTrials::no);
}

std::vector<Record> Database::records(Which which, WithTrials trials) {
  return select("1", {}, which, trials);
}

void Database::prepare_to_write() {
  if (is_writable_) return;
  connection_.emplace(path_, /*writable=*/true);
  // A write that is rolled back finds an unwritable folder too, where the journal has to go.
  const bool upgrades = format() < schema::kFormat;
  connection_->transaction([&] { schema::upgrade(*connection_, format()); }, /*commit=*/upgrades);
  is_writable_ = true;
}

i64 Database::add(std::span<const Record> records) {
  prepare_to_write();
  i64 added = 0;
  connection_->transaction([&] {
    for (const Record& record : records) {
      insert_aliases(record.key, record.subject.aliases);
      if (schema::insert_record(*connection_, record)) {
        ++added;
        connection_->run("DELETE FROM progress WHERE " + kOfProblem,
                         scope_and(record.subject.scope, {record.key}));
      } else if (!record.trials.empty()) {
        // An exported table has no trials, and may have been merged before its database.
        const std::string trials = schema::text_of(record.trials);
        std::vector<sqlite::Parameter> parameters = identity_of(record);
        parameters.insert(parameters.begin(), trials);
        connection_->run("UPDATE records SET trials = ? WHERE " + kOfRecord + " AND trials = '[]'",
                         parameters);
      }
    }
  });
  return added;
}

void Database::insert_aliases(const std::string& key, const std::set<std::string>& names) {
  for (const std::string& name : names)
    connection_->run("INSERT OR IGNORE INTO aliases VALUES (?, ?)", {key, name});
}

void Database::add_aliases(const std::string& key, const std::set<std::string>& names) {
  prepare_to_write();
  connection_->transaction([&] { insert_aliases(key, names); });
}

void Database::remove(std::span<const Record> records, std::span<const Damaged> damaged) {
  if (records.empty() && damaged.empty()) return;
  prepare_to_write();
  connection_->transaction([&] {
    for (const Damaged& each : damaged) {
      connection_->run("DELETE FROM records WHERE rowid = ? AND CAST(name AS TEXT) = ?",
                       {each.row, each.subject.name});
    }
    for (const Record& record : records) {
      connection_->run("DELETE FROM records WHERE " + kOfRecord, identity_of(record));
      // Its name stays with the problem's other records.
      if (!record.subject.aliases.empty()) insert_aliases(record.key, {record.subject.name});
    }
    connection_->run("DELETE FROM aliases WHERE key NOT IN (SELECT key FROM records)");
  });
}

void Database::save_progress(const Record& draft) {
  prepare_to_write();
  connection_->transaction([&] {
    connection_->run("INSERT OR REPLACE INTO progress VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                     scope_and(draft.subject.scope, {draft.key, schema::text_of(draft.environment),
                                                     schema::text_of(draft.trials)}));
  });
}

std::vector<Trial> Database::saved_trials(const Record& draft) {
  std::vector<Trial> trials;
  if (format() == 0) return trials;
  connection_->run("SELECT trials FROM progress WHERE " + kOfProblem + " AND environment = ?",
                   scope_and(draft.subject.scope, {draft.key, schema::text_of(draft.environment)}),
                   [&](sqlite::Row row) {
                     try {
                       trials = schema::trials_in(row.text());
                     } catch (const InputError&) {
                       // They only save time; the search starts afresh.
                       return;
                     }
                   });
  return trials;
}

}  // namespace pooltune
