// A plain pass over a problem's bytes: see device/floor.cuh.

#include <fmt/core.h>

#include "kernels/gpu/families/constants.h"
#include "kernels/gpu/families/recipe.h"
#include "kernels/problem/traffic.h"

namespace pooltune::gpu {
namespace {

constexpr i64 kBlock = 256;
// The grid follows from the bytes, not from the images or boxes.
constexpr i64 kAllUnits = i64{1} << 60;

std::optional<Offer> offer(const Problem& /*problem*/, const Target& /*target*/) {
  return Offer{.space = {{{"loads", {1, 2, 4, 8}}}}, .preferred = {{"loads", 4}}};
}

Program program(const Problem& problem, const Settings& settings, const Target& target) {
  const Traffic traffic = traffic_of(problem, target.fetch_bytes());
  i64 longest = 0;
  std::string reads;
  std::string writes;
  for (const Role role : kRoles) {
    if (traffic.read[role] > 0)
      reads += fmt::format(" R({}, {})", name_of(role), traffic.read[role]);
    if (traffic.written[role] > 0)
      writes += fmt::format(" W({}, {})", name_of(role), traffic.written[role]);
    longest = std::max({longest, traffic.read[role], traffic.written[role]});
  }
  const i64 blocks = ceil_div(longest, kBlock * settings.at("loads") * kWidestAccess);
  Constants constants(DType::u8);
  constants.number("kBlocks", blocks).macro("EACH_STREAM(R, W)", reads + writes);
  return {
      .constants = constants.text(),
      .files = {"floor.cuh"},
      .passes = {{.entry = "pool_floor", .items_per_group = kAllUnits, .blocks_per_group = blocks}},
      .block = kBlock};
}

}  // namespace

Recipe floor_recipe() { return {"floor", Purpose::floor, {"loads"}, offer, program}; }

}  // namespace pooltune::gpu
