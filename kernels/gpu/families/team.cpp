#include "kernels/gpu/families/team.h"

namespace pooltune::gpu {
namespace {

constexpr i64 kPreferredBlock = 256;
constexpr i64 kLargestBlock = 512;
// Of the loads that a lane keeps in flight.
constexpr i64 kLoadsInFlight = 4;

}  // namespace

i64 TeamWork::shared_bytes(const Settings& settings, const Target& target) const {
  const i64 columns = settings.at("columns");
  const i64 span = std::max(columns, target.wave);
  if (settings.at("lanes") * columns <= span) return 0;
  return settings.at("block") / span * columns * group() * reducer.state_bytes;
}

// Eight 16-byte columns are a cache line. More are taken only where none would be idle, and
// the lanes that they displace are not missed.
i64 TeamWork::preferred_columns(const Target& target) const {
  const bool is_busy = items * packs() * (kPreferredBlock / 32) >= target.busy_threads();
  return std::min(ceil_power_of_two(packs()),
                  is_busy ? std::max<i64>(std::gcd(packs(), 32), 8) : 8);
}

Space TeamWork::space(const Target& target, i64 most_steps) const {
  const i64 widest = std::min<i64>(ceil_power_of_two(packs()), 32);
  return {{block_parameter(128, kLargestBlock, target),
           {"columns", powers(std::min<i64>(widest, 8), widest)},
           {"lanes", powers(1, std::min(ceil_power_of_two(most_steps), kLargestBlock))}},
          [work = *this, target](const Settings& settings) {
            const i64 block = settings.at("block");
            const i64 team = settings.at("lanes") * settings.at("columns");
            // The largest block leaves a thread 128 registers, and only pays for a team as large.
            const bool is_worth_it =
                block < kLargestBlock ||
                (team == block && work.group() * work.reducer.state_bytes <= 32);
            return team <= block && is_worth_it &&
                   work.shared_bytes(settings, target) <= target.max_shared_bytes;
          }};
}

Settings TeamWork::preferred(const Target& target, i64 teams, i64 steps) const {
  const i64 columns = preferred_columns(target);
  const i64 busy = ceil_power_of_two(2 * target.busy_threads() / (teams * packs()));
  // With few channels, it is the lanes that coalesce.
  const i64 coalesced = packs() < 8 ? 32 / columns : 1;
  const i64 useful = ceil_power_of_two(steps / kLoadsInFlight);
  const i64 lanes = std::min({std::max(busy, coalesced), useful, kPreferredBlock / columns});
  return {{"block", kPreferredBlock}, {"columns", columns}, {"lanes", lanes}};
}

// A second launch costs about as much as a lane's next dozen loads.
i64 TeamWork::preferred_parts(const Target& target) const {
  const i64 lanes = kPreferredBlock / preferred_columns(target);
  const i64 wanted = target.busy_threads() / (items * packs()) / lanes;
  const i64 parts = floor_power_of_two(std::min(wanted, steps() / (lanes * kLoadsInFlight)));
  return parts >= 4 ? parts : 1;
}

Pass TeamWork::pass(std::string entry, const Settings& settings, i64 teams_per_unit) const {
  const i64 columns = settings.at("columns");
  return {std::move(entry), teams_per_unit * ceil_div(packs(), columns),
          settings.at("block") / (settings.at("lanes") * columns)};
}

Program TeamWork::program(Constants constants, const Settings& settings, const Target& target,
                          i64 steps, i64 parts) const {
  const i64 lanes = settings.at("lanes");
  const bool is_heavy = group() * reducer.state_bytes > 64;
  const i64 most = is_heavy ? 2 : (vector == 1 ? 3 * kLoadsInFlight : kLoadsInFlight);
  // Equal batches, so that 9 steps are not taken as 12.
  const i64 own = std::max<i64>(ceil_div(steps, lanes), 1);
  constants.number("kWave", target.wave)
      .number("kLanes", lanes)
      .number("kColumns", settings.at("columns"))
      .number("kVector", vector)
      .number("kUnroll", reducer.is_costly ? 1 : ceil_div(own, ceil_div(own, most)))
      .macro("HAS_MERGE", parts > 0 ? "1" : "0");
  return {.constants = constants.text(),
          .files = {"reducers.cuh", "team.cuh"},
          .block = settings.at("block"),
          .shared_bytes = shared_bytes(settings, target),
          .workspace_per_unit = parts * channels * reducer.state_bytes};
}

}  // namespace pooltune::gpu
