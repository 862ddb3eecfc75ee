#pragma once

#include <map>

#include "kernels/schedule/lookup.h"
#include "tuner/database/database.h"

namespace pooltune {

// Finds the stored schedule for a problem, or the next best thing.
class Shelf {
 public:
  explicit Shelf(Database& database) : database_(database) {}

  Database& database() const { return database_; }

  // The current record's schedule, whether or not this build has it.
  std::optional<Schedule> stored(const Scope& scope, const Problem& problem);
  // As the library would, given a table of the whole database.
  Choice choose(const Scope& scope, const Problem& problem, std::span<const Family> families);
  // Adds a record to the database, and to the neighbours that are known.
  void store(const Record& record);

 private:
  struct Neighbour {
    pooltune_problem problem;
    std::string schedule;
    Limits limits;
  };
  // By thread limit, cache mode and key.
  using Neighbours = std::map<std::tuple<i64, std::string, std::string>, Neighbour>;

  Neighbours& neighbours(Scope scope, const std::string& kinship);
  static void remember(Neighbours& neighbours, const Record& record);

  Database& database_;
  std::map<std::pair<Scope, std::string>, Neighbours> neighbours_;
};

}  // namespace pooltune
