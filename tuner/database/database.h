#pragma once

#include <optional>

#include "tuner/database/record.h"
#include "tuner/database/sqlite.h"

namespace pooltune {

// The tuning database: one SQLite file. Records are only ever added, or removed by `remove`. Of
// those for one scope and problem, the newest finished search is current, and supersedes the rest.
class Database {
 public:
  static constexpr i64 kFormat = 1;

  enum class Which { current, superseded, all };
  enum class WithTrials { no, yes };

  // A missing or empty file has no records. Nothing is created or changed before the first write.
  explicit Database(std::string path);

  const std::string& path() const { return path_; }

  // The current record first.
  std::vector<Record> history(const Scope& scope, const std::string& key,
                              WithTrials trials = WithTrials::no);
  // The current records of one kinship.
  std::vector<Record> kin(const Scope& scope, const std::string& kinship);
  // In an order that depends only on what they hold.
  std::vector<Record> records(Which which, WithTrials trials = WithTrials::no);

  // Creates the file if need be, and throws now if a later write would be refused.
  void prepare_to_write();
  // All or none. One that is there already is not added again. Gives the number of new ones.
  i64 add(std::span<const Record> records);
  void remove(std::span<const Record> records);

  // The trials of a search that is under way. Adding the problem's record clears them.
  void save_progress(const Record& draft);
  std::optional<std::string> saved_trials(const Record& draft);

 private:
  bool has_tables();
  std::vector<Record> select(const std::string& condition,
                             const std::vector<sqlite::Parameter>& parameters, Which which,
                             WithTrials trials);

  std::string path_;
  std::optional<sqlite::Connection> connection_;
  bool is_writable_ = false;
  bool has_tables_ = false;
};

}  // namespace pooltune
