#pragma once

#include "kernels/cpu/simd/target.h"
#include "kernels/schedule/family.h"

// Every CPU family. Each has a file of its name in this folder, which the build finds by itself.
#define POOLTUNE_CPU_FAMILIES(X) \
  X(channels)                    \
  X(copy)                        \
  X(flat)                        \
  X(floor)                       \
  X(gather)                      \
  X(passes)                      \
  X(repack)                      \
  X(rows)                        \
  X(runs)                        \
  X(sample)                      \
  X(segments)                    \
  X(shuffle)                     \
  X(slide)                       \
  X(totals)                      \
  X(transposed)

namespace pooltune::cpu {

#define POOLTUNE_DECLARE_FAMILY(name) Family name##_family(SimdTarget target);
POOLTUNE_CPU_FAMILIES(POOLTUNE_DECLARE_FAMILY)
#undef POOLTUNE_DECLARE_FAMILY

}  // namespace pooltune::cpu
