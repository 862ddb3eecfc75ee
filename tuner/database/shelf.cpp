#include "tuner/database/shelf.h"

#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"

namespace pooltune {

std::optional<Schedule> Shelf::stored(const Scope& scope, const Problem& problem) {
  const std::vector<Record> history = database_.history(scope, key_of(problem));
  if (history.empty()) return std::nullopt;
  return Schedule::parse(history[0].schedule);
}

std::vector<Shelf::Neighbour>& Shelf::neighbours(const Scope& scope, const std::string& kinship) {
  const auto [known, is_new] = neighbours_.try_emplace({scope, kinship});
  if (is_new) {
    for (Record& record : database_.kin(scope, kinship)) {
      known->second.push_back({std::move(record.key),
                               coordinates_of(read_problem(Json::parse(record.config))),
                               std::move(record.schedule)});
    }
  }
  return known->second;
}

std::optional<Schedule> Shelf::nearest(const Scope& scope, const Problem& problem,
                                       const Catalog& catalog) {
  const Coordinates here = coordinates_of(problem);
  const std::string key = key_of(problem);
  std::optional<Schedule> best;
  float least = kFarthestNeighbour;
  for (const Neighbour& neighbour : neighbours(scope, kinship_of(problem))) {
    const float apart = distance(here, neighbour.coordinates);
    if (apart >= least || neighbour.key == key) continue;
    if (Schedule schedule = Schedule::parse(neighbour.schedule); catalog.contains(schedule)) {
      best = std::move(schedule);
      least = apart;
    }
  }
  return best;
}

Choice Shelf::choose(const Scope& scope, const Problem& problem, const Catalog& catalog) {
  if (const auto own = stored(scope, problem); own && catalog.contains(*own))
    return {*own, "tuned"};
  if (const auto borrowed = nearest(scope, problem, catalog)) return {*borrowed, "neighbour"};
  return {catalog.default_schedule(), "default"};
}

void Shelf::store(const Record& record, const Problem& problem) {
  std::vector<Neighbour>& kin = neighbours(record.scope, record.kinship);
  database_.add({&record, 1});
  std::erase_if(kin, [&](const Neighbour& neighbour) { return neighbour.key == record.key; });
  kin.push_back({record.key, coordinates_of(problem), record.schedule});
}

}  // namespace pooltune
