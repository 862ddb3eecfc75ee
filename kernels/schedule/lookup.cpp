#include "kernels/schedule/lookup.h"

#include <algorithm>
#include <cmath>

#include "kernels/base/error.h"
#include "kernels/problem/distance.h"
#include "kernels/problem/from_c.h"
#include "kernels/problem/to_c.h"

namespace pooltune {
namespace {

// Past this, another problem's winner is a worse guess than the default.
constexpr float kFarthest = 4;
// From here on, its win is no reason to leave the default's family.
constexpr float kFarthestForAnotherFamily = 1;
// The nearest may be of another version, or not suit the problem.
constexpr size_t kMostKept = 4;

// Whether a parameter's best value follows from the very sizes of a problem, and so from no
// other's.
bool is_fitted(std::string_view family, std::string_view parameter) {
  return parameter == "threads" || parameter == "stream" || parameter == "bypass" ||
         (family == "shuffle" && parameter == "tile") || (family == "slide" && parameter == "rows");
}

// How far the conditions of tuning are from those wanted, in the doublings of `distance`.
float mismatch(Limits tuned, Limits wanted) {
  const float cache = tuned.cold == wanted.cold ? 0 : 1;
  if (tuned.threads == wanted.threads) return cache;
  return cache + 0.5F * static_cast<float>(
                            std::abs(std::log2(real(std::max(tuned.threads, 1)) / wanted.threads)));
}

// Nothing if this version cannot read it.
std::optional<std::pair<Problem, Schedule>> read(const Winner& winner) {
  try {
    return std::pair(from_c(*winner.problem), Schedule::parse(winner.schedule));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The estimate for a family, over that of the default.
double handicap(const Catalog& catalog, const Catalog::Entry& entry) {
  return entry.offer.cost / catalog.default_entry().offer.cost;
}

i64 value_in(const Schedule& schedule, const std::string& parameter) {
  const auto found = schedule.settings.find(parameter);
  return found != schedule.settings.end() ? found->second : 0;
}

bool streams_alike(const Schedule& a, const Schedule& b) {
  return value_in(a, "stream") == value_in(b, "stream") &&
         value_in(a, "bypass") == value_in(b, "bypass");
}

bool has_parameters(const Family& family, const Schedule& schedule) {
  return std::all_of(schedule.settings.begin(), schedule.settings.end(), [&](const auto& setting) {
    return std::count(family.parameters.begin(), family.parameters.end(), setting.first) > 0;
  });
}

}  // namespace

std::string_view name_of(Source source) {
  constexpr std::array kNames{"default", "neighbour", "tuned", "given"};
  return kNames[static_cast<size_t>(source)];
}

Schedule borrowed(const Schedule& schedule, const Catalog::Entry& entry) {
  Settings settings = entry.offer.preferred;
  for (const auto& [name, value] : schedule.settings) {
    if (!is_fitted(schedule.family, name)) settings[name] = value;
  }
  return {schedule.family, entry.offer.space.nearest(settings)};
}

Lookup::Lookup(std::span<const Family> families, const Problem& problem, Limits limits)
    : families_(families), problem_(problem), c_problem_(to_c(problem)), limits_(limits) {}

float Lookup::reach() const {
  return nearest_.size() < kMostKept ? kFarthest : nearest_.back().distance;
}

bool Lookup::is_near(const pooltune_problem& tuned) const {
  const float enough = std::max(reach(), std::numeric_limits<float>::min());
  return distance(c_problem_, tuned, enough) < enough;
}

void Lookup::consider(const Winner& winner) {
  const float apart =
      distance(c_problem_, *winner.problem, kFarthest) + mismatch(winner.limits, limits_);
  if (apart >= reach() && apart > 0) return;
  const auto place = std::find_if(nearest_.begin(), nearest_.end(),
                                  [&](const Near& near) { return near.distance > apart; });
  nearest_.insert(place, {winner, apart});
  // Any number of problems may differ only in what the distance leaves out.
  while (nearest_.size() > kMostKept && nearest_.back().distance > 0) nearest_.pop_back();
}

std::optional<Choice> Lookup::own_winner() const {
  for (const auto& [winner, apart] : nearest_) {
    if (mismatch(winner.limits, limits_) > 0) continue;
    auto tuned = read(winner);
    if (!tuned || !is_same_for_tuning(tuned->first, problem_)) continue;
    Schedule& schedule = tuned->second;
    const Family* family = find_family(families_, schedule.family);
    if (family == nullptr || family->purpose != Purpose::candidate) continue;
    const std::optional<Offer> offer = family->offer(problem_, limits_);
    if (offer && offer->space.contains(schedule.settings))
      return Choice{std::move(schedule), Source::tuned, winner.number};
  }
  return std::nullopt;
}

std::optional<Schedule> Lookup::borrow(const Catalog& here, const Problem& tuned,
                                       const Schedule& winner) const {
  const Catalog::Entry* entry = here.find(winner.family);
  if (entry == nullptr || entry->family->purpose != Purpose::candidate ||
      !has_parameters(*entry->family, winner) || is_empty(tuned))
    return std::nullopt;
  const bool is_default_family = entry == &here.default_entry();
  const Schedule own = entry->preferred();
  if (is_default_family && borrowed(winner, *entry) == own) return own;

  const Catalog there(families_, tuned, limits_);
  const Catalog::Entry* same = there.find(winner.family);
  if (same == nullptr) return std::nullopt;
  // What wins in a cache says little about what wins from memory.
  const Schedule expected = same->preferred();
  if (!streams_alike(own, expected) || !streams_alike(own, winner))
    return is_default_family ? std::optional(own) : std::nullopt;
  // A win overturns the estimates only as far as they were wrong for the problem that it was for.
  constexpr double kSlack = 1.05;
  if (handicap(here, *entry) > kSlack * handicap(there, *same)) return std::nullopt;
  Schedule surprises = winner;
  std::erase_if(surprises.settings, [&](const auto& setting) {
    return value_in(expected, setting.first) == setting.second;
  });
  return borrowed(surprises, *entry);
}

Choice Lookup::choose() const {
  if (std::optional<Choice> own = own_winner()) return std::move(*own);
  const Catalog catalog(families_, problem_, limits_);
  for (const auto& [winner, apart] : nearest_) {
    const auto tuned = read(winner);
    if (!tuned) continue;
    const auto& [problem, schedule] = *tuned;
    // Its own winner is one that this version lacks.
    if (apart == 0 && problem == problem_) continue;
    if (apart >= kFarthestForAnotherFamily &&
        schedule.family != catalog.default_entry().family->name)
      continue;
    if (std::optional<Schedule> fitted = borrow(catalog, problem, schedule))
      return {std::move(*fitted), Source::neighbour, winner.number};
  }
  return {catalog.default_schedule()};
}

}  // namespace pooltune
