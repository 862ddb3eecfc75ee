#pragma once

#include <limits>
#include <string>
#include <vector>

#include "kernels/gpu/target.h"
#include "kernels/problem/operand.h"

namespace pooltune::gpu {

namespace launching {
constexpr int kOperands = kRoleCount;
#include "kernels/gpu/device/launch.cuh"
}  // namespace launching

inline constexpr i64 kWidestAccess = launching::kWidestAccess;
// From here on, work items are numbered in 64 bits.
inline constexpr i64 kManyItems = i64{1} << 31;

// A launching::Step, before its kernel is compiled.
struct Pass {
  std::string entry;
  i64 items_per_unit = 1;
  i64 items_per_group = 1;
  i64 blocks_per_group = 1;
  i64 rows_per_unit = 0;
};

// All that it takes to run one schedule on one problem. It is computed without a device.
struct Program {
  // A family fills these in.
  std::string constants;           // C++ declarations that specialise the device source
  std::vector<std::string> files;  // the parts of kernels/gpu/device that follow basics.cuh
  std::vector<Pass> passes;        // in order, on one stream
  i64 block = 0;                   // threads
  i64 shared_bytes = 0;            // dynamic
  i64 workspace_per_unit = 0;      // bytes, for each unit of the first pass
  i64 planes_per_image = 1;        // they too decide how wide the numbers of work items are
  i64 most_rows = std::numeric_limits<i64>::max();  // that its sums and positions have room for

  // These follow from the problem.
  Operands operands;
  Sizes sizes{1, 0};
  bool takes_any_sizes = false;  // work items are numbered in 64 bits, however few `sizes` gives

  // Self-contained, for NVRTC, hipRTC, nvcc or hipcc. With `aligned`, it needs every buffer to be
  // aligned to kWidestAccess bytes; without, only to its elements.
  std::string source(bool aligned = true) const;
  // Without its steps' kernels.
  launching::Form form(const Target& target) const;
};

// A schedule's tuned program, and the one for buffers and sizes which that does not take.
struct Programs {
  Program tuned;
  Program general;
};

// Waits on the device for so many clock cycles.
Program pause_program(i64 cycles);

// The text of a file in kernels/gpu/device.
std::string_view device_file(std::string_view name);

}  // namespace pooltune::gpu
