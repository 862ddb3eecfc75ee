#include <fmt/core.h>

#include <filesystem>

#include "apps/pooltune/shared.h"
#include "kernels/base/error.h"
#include "tuner/base/name_filter.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/database/collections.h"
#include "tuner/jobs/problem_list.h"

namespace pooltune {
namespace {

using Which = Database::Which;
using WithTrials = Database::WithTrials;

struct DbFlags {
  std::vector<std::string> arguments;
  bool all = false;
  bool dry_run = false;
  std::string device_class;
  double older_than_days = 0;
};

std::vector<Record> selected(const Shared& shared, const std::string& path, Which which,
                             WithTrials trials = WithTrials::no) {
  std::vector<Record> records = read_records(path, which, trials);
  shared.keep_selected(records);
  return records;
}

std::vector<Record> stored(const Shared& shared, Which which) {
  std::vector<Record> records = Database(shared.database_path()).records(which);
  shared.keep_selected(records);
  return records;
}

int list(const Shared& shared, const DbFlags& flags) {
  const Results results = results_of(stored(shared, flags.all ? Which::all : Which::current));
  shared.emit_results(ResultKind::records, {}, results);
  if (results.empty()) say(fmt::format("No records in {}.", shared.database_path()));
  return 0;
}

// Each argument is a config, or else a record's name or a pattern for names.
void keep_named(std::vector<Record>& records, const std::vector<std::string>& arguments,
                const LoadOptions& options) {
  std::set<std::string> keys;
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    if (argument == "-" || std::filesystem::is_regular_file(argument, ignored)) {
      for (const NamedProblem& named : load_problems({argument}, options))
        keys.insert(key_of(named.problem));
      continue;
    }
    std::function<bool(const std::string&)> matches = [&](const std::string& name) {
      return name == argument;
    };
    const auto is_named = [&](const Record& record) {
      return matches(record.subject.name) ||
             std::any_of(record.subject.aliases.begin(), record.subject.aliases.end(), matches);
    };
    if (std::none_of(records.begin(), records.end(), is_named)) matches = name_filter(argument);
    for (const Record& record : records) {
      if (is_named(record)) keys.insert(record.key);
    }
  }
  if (!arguments.empty())
    std::erase_if(records, [&](const Record& record) { return !keys.contains(record.key); });
}

int show(const Shared& shared, const DbFlags& flags) {
  Database database(shared.database_path());
  std::vector<Record> records = database.records(Which::current);
  shared.keep_selected(records);
  keep_named(records, flags.arguments, {.shapes = shared.shapes});
  Results results;
  std::string text;
  for (const Record& record : records) {
    results.emplace_back(database.history(record.subject.scope, record.key, WithTrials::yes).at(0));
    text += (text.empty() ? "" : "\n") + record_details(results.back(), shared.wants_colour());
  }
  if (shared.json) {
    shared.emit_results(ResultKind::details, {}, results);
  } else {
    shared.emit(text);
  }
  if (results.empty()) say(fmt::format("No such records in {}.", shared.database_path()));
  return 0;
}

int merge(const Shared& shared, const DbFlags& flags) {
  shared.check_output(shared.output, flags.arguments);
  const auto is_there = [](const std::string& path) {
    std::error_code ignored;
    return path == "-" || std::filesystem::exists(path, ignored);
  };
  if (std::none_of(flags.arguments.begin(), flags.arguments.end(), is_there))
    throw InputError("there is nothing to merge: {} does not exist", flags.arguments[0]);
  Database target(shared.database_path());
  std::vector<Record> records;
  for (const std::string& path : flags.arguments) {
    std::vector<Record> more = selected(shared, path, Which::all, WithTrials::yes);
    if (more.empty())
      say(fmt::format("{} {}.", path,
                      is_there(path) ? "has no records" : "does not exist, so it adds no records"));
    std::move(more.begin(), more.end(), std::back_inserter(records));
  }
  const i64 added = target.add(records);
  if (shared.json)
    shared.emit_results(ResultKind::records, {{"read", records.size()}, {"added", added}}, {});
  say(fmt::format("Added {} of {} records to {}; it had the others.", added, records.size(),
                  target.path()));
  return 0;
}

int diff(const Shared& shared, const DbFlags& flags) {
  shared.check_output(shared.output, flags.arguments);
  if (flags.arguments.size() > 2)
    throw InputError("db diff takes OLD and NEW, or only OLD to compare with --db");
  const std::string after =
      flags.arguments.size() == 2 ? flags.arguments[1] : shared.database_path();
  const Results results = differences(selected(shared, flags.arguments[0], Which::current),
                                      selected(shared, after, Which::current));
  shared.emit_results(ResultKind::diff, {}, results);
  if (results.empty()) say("No differences.");
  return 0;
}

int prune(const Shared& shared, const DbFlags& flags) {
  const bool takes_current = flags.all || !flags.device_class.empty() || flags.older_than_days > 0;
  Database database(shared.database_path());
  std::vector<Record> records =
      database.records(takes_current ? Which::all : Which::superseded, WithTrials::yes);
  shared.keep_selected(records);
  const std::string cutoff = current_time_text(-flags.older_than_days * 86400);
  std::erase_if(records, [&](const Record& record) {
    return (!flags.device_class.empty() && record.subject.scope.device != flags.device_class) ||
           (flags.older_than_days > 0 && record.search.at >= cutoff);
  });
  if (!flags.dry_run) database.remove(records, database.damaged());
  shared.emit_results(ResultKind::records, {{"dry_run", flags.dry_run}}, results_of(records));
  if (!database.damaged().empty())
    say(fmt::format("{} {} damaged rows.", flags.dry_run ? "Would remove" : "Removed",
                    database.damaged().size()));
  say(fmt::format("{} {} {}records from {}.", flags.dry_run ? "Would remove" : "Removed",
                  records.size(), takes_current ? "" : "superseded ", shared.database_path()));
  return 0;
}

}  // namespace

void add_db(Flags program, Shared& shared) {
  const auto values = std::make_shared<DbFlags>();
  Flags db = program.command("db", "List, show, merge, compare or prune stored records");
  shared.declare(db.group(""));
  const auto add = [&](const std::string& name, const std::string& help,
                       int (*action)(const Shared&, const DbFlags&)) {
    return shared.command(db, name, help,
                          [&shared, values, action] { return action(shared, *values); });
  };
  add("list", "List the current records", list)
      .flag("--all", values->all, "Superseded records too");
  add("show", "Show records with their searches and trials", show)
      .texts("WHICH", values->arguments, "TEXT",
             "Names, patterns for names, or configs; by default all");
  add("merge", "Add the records of other files to --db", merge)
      .texts("FILES", values->arguments, "FILE", "Databases, or tables from export --format json",
             true);
  add("diff", "Show what changed between two databases or tables", diff)
      .texts("FILES", values->arguments, "FILE", "OLD and NEW; NEW is --db by default", true);
  Flags flags = add("prune", "Remove superseded and damaged records, or more if told", prune);
  flags.flag("--dry-run", values->dry_run, "Only say what would be removed");
  flags.flag("--all", values->all, "Current records too, of those that the shared options select");
  flags.text("--device-class", values->device_class, "TEXT", "All records of this device class");
  flags.positive("--older-than", values->older_than_days, "DAYS", "All records older than this");
}

}  // namespace pooltune
