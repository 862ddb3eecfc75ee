#pragma once

#include "kernels/problem/distance.h"
#include "kernels/schedule/catalog.h"
#include "tuner/database/database.h"

namespace pooltune {

struct Choice {
  Schedule schedule;
  std::string source;  // "tuned", "neighbour", "default" or "given"
};

// Finds the stored schedule for a problem, or the next best thing.
class Shelf {
 public:
  explicit Shelf(Database& database) : database_(database) {}

  Database& database() const { return database_; }

  // The current record's schedule, whether or not this build has it.
  std::optional<Schedule> stored(const Scope& scope, const Problem& problem);
  // The winner of the nearest other problem that has one which `catalog` holds.
  std::optional<Schedule> nearest(const Scope& scope, const Problem& problem,
                                  const Catalog& catalog);
  // The first of those two that `catalog` holds, or else its default.
  Choice choose(const Scope& scope, const Problem& problem, const Catalog& catalog);

  // Adds a record to the database, and to the neighbours that are known.
  void store(const Record& record, const Problem& problem);

 private:
  struct Neighbour {
    std::string key;
    Coordinates coordinates;
    std::string schedule;
  };

  std::vector<Neighbour>& neighbours(const Scope& scope, const std::string& kinship);

  Database& database_;
  std::map<std::pair<Scope, std::string>, std::vector<Neighbour>> neighbours_;
};

}  // namespace pooltune
