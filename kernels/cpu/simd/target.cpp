#include "kernels/cpu/simd/target.h"

#include <hwy/targets.h>

#include <array>

namespace pooltune::cpu {

std::string_view name_of(SimdTarget target) {
  constexpr std::array kNames{"avx512", "avx2", "portable"};
  return kNames[static_cast<size_t>(target)];
}

std::vector<SimdTarget> supported_targets() {
  const int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  std::vector<SimdTarget> targets;
  if ((usable & HWY_AVX3) != 0) targets.push_back(SimdTarget::avx512);
  if ((usable & HWY_AVX2) != 0) targets.push_back(SimdTarget::avx2);
  targets.push_back(SimdTarget::portable);
  return targets;
}

}  // namespace pooltune::cpu
