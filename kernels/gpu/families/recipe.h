#pragma once

#include <bit>
#include <numeric>

#include "kernels/gpu/program.h"
#include "kernels/gpu/target.h"
#include "kernels/schedule/family.h"

namespace pooltune::gpu {

// A family of the device source, before it is bound to a device. To add one, write its kernel in
// device/ and its recipe here, and list it in families.cpp.
struct Recipe {
  std::string name;
  Purpose purpose = Purpose::candidate;
  std::vector<std::string> parameters;
  std::optional<Offer> (*offer)(const Problem&, const Target&) = nullptr;
  Program (*program)(const Problem&, const Settings&, const Target&) = nullptr;
};

// The costs of offers. They are ranks, from a count of memory transactions, and not measured times.
inline constexpr double kTeamsOnLargeWindows = 1;
inline constexpr double kCoalescedPatches = 1.25;
inline constexpr double kTiles = 1.5;
inline constexpr double kTeamsOnABusyDevice = 1.75;
inline constexpr double kScatteredPatches = 2;
inline constexpr double kTeamsOnSharedTaps = 3;
inline constexpr double kThreadPerWindow = 6;

Recipe slide_recipe();
Recipe tile_recipe();
Recipe direct_recipe();
Recipe reduce_recipe();
Recipe ragged_recipe();
Recipe chunks_recipe();
Recipe interpolate_recipe();
Recipe tvm_pool_recipe();
Recipe tvm_global_recipe();
Recipe floor_recipe();

// Both give 1 for less than 1.
constexpr i64 ceil_power_of_two(i64 value) {
  return static_cast<i64>(std::bit_ceil(static_cast<u64>(std::max<i64>(value, 1))));
}

constexpr i64 floor_power_of_two(i64 value) {
  return static_cast<i64>(std::bit_floor(static_cast<u64>(std::max<i64>(value, 1))));
}

// low, low × factor, … up to high. It has `low` even if that is above `high`.
inline std::vector<i64> powers(i64 low, i64 high, i64 factor = 2) {
  std::vector<i64> values{low};
  while (values.back() * factor <= high) values.push_back(values.back() * factor);
  return values;
}

// The most elements in one access, if accesses must tile runs of `run` elements.
inline i64 widest_vector(DType dtype, i64 run) {
  return std::gcd(run, kWidestAccess / size_of(dtype));
}

// The widest vector, and half of it, which gives a small problem twice the threads.
inline Parameter vector_parameter(i64 widest) {
  return {"vector", powers(std::max<i64>(widest / 2, 1), widest)};
}

inline Parameter block_parameter(i64 low, i64 high, const Target& target) {
  return {"block", powers(std::max(low, target.wave), std::min(high, target.max_block))};
}

}  // namespace pooltune::gpu
