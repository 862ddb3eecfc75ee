#pragma once

#include <string>
#include <vector>

#include "kernels/base/arithmetic.h"

namespace pooltune::gpu {

// One launch. Every entry point takes (input, second, output, indices, workspace, i64 images,
// i64 count, i64 first_block), where `first_block` is 0 unless the grid is launched in pieces.
struct Pass {
  std::string entry;
  i64 blocks = 0;
};

// All that it takes to run one schedule on one problem. It is computed without a device.
struct Program {
  std::string constants;           // C++ declarations that specialise the device source
  std::vector<std::string> files;  // the parts of kernels/gpu/device that follow basics.cuh
  std::vector<Pass> passes;        // in order, on one stream
  i64 block = 0;                   // threads
  i64 shared_bytes = 0;            // dynamic
  i64 workspace_bytes = 0;
  i64 images = 0;
  i64 count = 0;   // of sequences or boxes
  i64 planes = 0;  // no argument, but it too decides how wide the numbers of work items are

  // Self-contained, for NVRTC, hipRTC, nvcc or hipcc. With `aligned`, it needs every buffer to be
  // aligned to kWidestAccess bytes; without, only to its elements.
  std::string source(bool aligned = true) const;
};

inline constexpr i64 kWidestAccess = 16;

// Waits on the device for `count` clock cycles.
Program pause_program(i64 cycles);

}  // namespace pooltune::gpu
