#pragma once

#include "kernels/cpu/simd/target.h"
#include "kernels/schedule/backend.h"

namespace pooltune::cpu {

// The target is one of supported_targets().
std::unique_ptr<Backend> open_backend(SimdTarget target);

std::vector<Family> families_for(SimdTarget target);

}  // namespace pooltune::cpu
