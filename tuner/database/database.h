#pragma once

#include <functional>
#include <optional>
#include <span>

#include "tuner/database/sqlite.h"
#include "tuner/results/record.h"

namespace pooltune {

// The tuning database: one SQLite file. Records are only ever added, or removed by `remove`. Of
// those for one scope and problem one is current, as results/succession.h says, and supersedes the
// rest. A record that is damaged is named on standard error, and otherwise treated as absent.
class Database {
 public:
  enum class Which { current, superseded, all };
  enum class WithTrials { no, yes };

  struct Damaged {
    i64 row;
    Subject subject;  // without its problem
  };

  // A missing or empty file has no records. Nothing is created or changed before the first write.
  explicit Database(std::string path);

  const std::string& path() const { return path_; }

  // The current record first.
  std::vector<Record> history(const Scope& scope, const std::string& key,
                              WithTrials trials = WithTrials::no);
  // The current records of one kinship, under any thread limit and cache mode.
  std::vector<Record> kin(const Scope& scope, const std::string& kinship);
  // In an order that depends only on what they hold.
  std::vector<Record> records(Which which, WithTrials trials = WithTrials::no);
  // Those that the three above have met.
  const std::vector<Damaged>& damaged() const { return damaged_; }

  // Creates or upgrades the file if need be, and throws now if a later write would be refused.
  void prepare_to_write();
  // All or none. One that is there already is not added again. Gives the number of new ones.
  i64 add(std::span<const Record> records);
  void add_aliases(const std::string& key, const std::set<std::string>& names);
  void remove(std::span<const Record> records, std::span<const Damaged> damaged);

  // The trials of a search that is under way. Adding the problem's record clears them.
  void save_progress(const Record& draft);
  std::vector<Trial> saved_trials(const Record& draft);

 private:
  // 0 if there are no tables yet.
  i64 format();
  std::vector<Record> select(const std::string& condition,
                             const std::vector<sqlite::Parameter>& parameters, Which which,
                             WithTrials trials);
  void note_damage(i64 row, const Subject& subject, const std::string& fault);

  void insert_aliases(const std::string& key, const std::set<std::string>& names);

  std::string path_;
  std::optional<sqlite::Connection> connection_;
  bool is_writable_ = false;
  i64 format_ = 0;
  std::vector<Damaged> damaged_;
};

}  // namespace pooltune
