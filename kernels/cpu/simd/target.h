#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace pooltune::cpu {

// `portable` is SSSE3 on x86 and NEON on Arm.
enum class SimdTarget { avx512, avx2, portable };

std::string_view name_of(SimdTarget target);

// Those that this machine runs, best first.
std::vector<SimdTarget> supported_targets();

}  // namespace pooltune::cpu

// Ends a file: defines `Result name(SimdTarget)` from the per-target `name()`s. The target is
// chosen when a backend is opened, so a call pays nothing for dispatch.
#define POOLTUNE_EXPORT(Result, name)                                \
  Result name(SimdTarget target) {                                   \
    const std::array<decltype(&HWY_STATIC_DISPATCH(name)), 3> wider{ \
        HWY_CHOOSE_AVX3(name), HWY_CHOOSE_AVX2(name), nullptr};      \
    const auto make = wider[static_cast<int>(target)];               \
    return make != nullptr ? make() : HWY_STATIC_DISPATCH(name)();   \
  }

#define POOLTUNE_EXPORT_FAMILY(name) POOLTUNE_EXPORT(Family, name)
