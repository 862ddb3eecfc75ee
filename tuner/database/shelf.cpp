#include "tuner/database/shelf.h"

#include "kernels/base/error.h"
#include "kernels/problem/distance.h"
#include "kernels/problem/to_c.h"
#include "tuner/config/problem_json.h"

namespace pooltune {
namespace {

Limits limits_in(const Scope& scope) {
  return {static_cast<int>(std::max<i64>(scope.threads, 1)), scope.cache == "cold"};
}

}  // namespace

std::optional<Schedule> Shelf::stored(const Scope& scope, const Problem& problem) {
  const std::vector<Record> history = database_.history(scope, key_of(problem));
  if (history.empty()) return std::nullopt;
  return Schedule::parse(history[0].schedule);
}

void Shelf::remember(Neighbours& neighbours, const Record& record) {
  const Scope& scope = record.subject.scope;
  try {
    neighbours[{scope.threads, scope.cache, record.key}] = {to_c(record.subject.problem.read()),
                                                            record.schedule, limits_in(scope)};
  } catch (const InputError&) {
    return;  // Another version wrote it.
  }
}

Shelf::Neighbours& Shelf::neighbours(Scope scope, const std::string& kinship) {
  scope.threads = 0;
  scope.cache.clear();
  const auto [known, is_new] = neighbours_.try_emplace({scope, kinship});
  if (is_new) {
    for (const Record& record : database_.kin(scope, kinship)) remember(known->second, record);
  }
  return known->second;
}

Choice Shelf::choose(const Scope& scope, const Problem& problem, std::span<const Family> families) {
  const Limits limits = limits_in(scope);
  // Its own record takes one look at the index, where its kin may be many.
  if (const auto own = stored(scope, problem);
      own && Catalog(families, problem, limits).contains(*own))
    return {*own, Source::tuned};
  Lookup lookup(families, problem, limits);
  for (const auto& [key, neighbour] : neighbours(scope, kinship_of(problem))) {
    lookup.consider({&neighbour.problem, neighbour.schedule.c_str(), neighbour.limits, 0});
  }
  return lookup.choose();
}

void Shelf::store(const Record& record) {
  database_.add({&record, 1});
  if (!record.search.has_yielded)
    remember(neighbours(record.subject.scope, record.kinship), record);
}

}  // namespace pooltune
