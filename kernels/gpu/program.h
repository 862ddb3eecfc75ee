#pragma once

#include <string>
#include <vector>

#include "kernels/base/arithmetic.h"

namespace pooltune::gpu {

// One launch. Every entry point takes (input, second, output, indices, workspace, i64 images,
// i64 count, i64 first_block), where `first_block` is 0 unless the grid is launched in pieces.
struct Pass {
  std::string entry;
  // The grid is given per unit, so that exported launchers can size it for any batch. The units are
  // the program's `count`, or else its `images`, and one more for every `rows_per_unit` rows.
  i64 units = 0;
  i64 items_per_unit = 1;
  i64 items_per_group = 1;
  i64 blocks_per_group = 1;
  i64 rows_per_unit = 0;

  i64 blocks() const {
    return ceil_div(units * items_per_unit, items_per_group) * blocks_per_group;
  }
};

// All that it takes to run one schedule on one problem. It is computed without a device.
struct Program {
  std::string constants;           // C++ declarations that specialise the device source
  std::vector<std::string> files;  // the parts of kernels/gpu/device that follow basics.cuh
  std::vector<Pass> passes;        // in order, on one stream
  i64 block = 0;                   // threads
  i64 shared_bytes = 0;            // dynamic
  i64 workspace_bytes = 0;         // in proportion to the first pass's units
  i64 images = 0;
  i64 count = 0;   // of sequences or boxes
  i64 planes = 0;  // no argument, but it too decides how wide the numbers of work items are

  // Self-contained, for NVRTC, hipRTC, nvcc or hipcc. With `aligned`, it needs every buffer to be
  // aligned to kWidestAccess bytes; without, only to its elements.
  std::string source(bool aligned = true) const;
};

inline constexpr i64 kWidestAccess = 16;
// From here on, work items are numbered in 64 bits.
inline constexpr i64 kManyItems = i64{1} << 31;

// Waits on the device for `count` clock cycles.
Program pause_program(i64 cycles);

}  // namespace pooltune::gpu
