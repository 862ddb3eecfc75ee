// A plain pass over a problem's bytes: see device/floor.cuh.

#include "kernels/gpu/families/constants.h"
#include "kernels/gpu/families/recipe.h"
#include "kernels/problem/traffic.h"

namespace pooltune::gpu {
namespace {

constexpr i64 kBlock = 256;

std::optional<Offer> offer(const Problem& /*problem*/, const Target& /*target*/) {
  return Offer{.space = {{{"loads", {1, 2, 4, 8}}}}, .preferred = {{"loads", 4}}};
}

Program program(const Problem& problem, const Settings& settings, const Target& target) {
  const Traffic traffic = traffic_of(problem, target.fetch_bytes());
  const i64 longest = std::max({traffic.input, traffic.second, traffic.output, traffic.indices});
  const i64 blocks = ceil_div(longest, kBlock * settings.at("loads") * kWidestAccess);
  Constants constants(DType::u8);
  constants.number("kBlocks", blocks)
      .number("kInputBytes", traffic.input)
      .number("kSecondBytes", traffic.second)
      .number("kOutputBytes", traffic.output)
      .number("kIndexBytes", traffic.indices);
  return {.constants = constants.text(),
          .files = {"floor.cuh"},
          .passes = {{"pool_floor", blocks}},
          .block = kBlock};
}

}  // namespace

Recipe floor_recipe() { return {"floor", Role::floor, {"loads"}, offer, program}; }

}  // namespace pooltune::gpu
