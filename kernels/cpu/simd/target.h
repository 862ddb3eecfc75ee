#pragma once

#include <string_view>
#include <vector>

namespace pooltune::cpu {

// `portable` is SSSE3 on x86 and NEON on Arm.
enum class SimdTarget { avx512, avx2, portable };

std::string_view name_of(SimdTarget target);

// Those that this machine runs, best first.
std::vector<SimdTarget> supported_targets();

}  // namespace pooltune::cpu

// Ends a family's file: defines `Family name(SimdTarget)` from the per-target `name()`s. The target
// is chosen when a backend is opened, so a call pays nothing for dispatch.
#define POOLTUNE_EXPORT_FAMILY(name)                                                     \
  Family name(SimdTarget target) {                                                       \
    Family (*const wider[])() = {HWY_CHOOSE_AVX3(name), HWY_CHOOSE_AVX2(name), nullptr}; \
    const auto make = wider[static_cast<int>(target)];                                   \
    return make != nullptr ? make() : HWY_STATIC_DISPATCH(name)();                       \
  }
