#pragma once

#include <string>
#include <string_view>

#include "kernels/base/arithmetic.h"

namespace pooltune::gpu {

enum class Vendor { cuda, rocm };

// "cuda" or "rocm".
std::string_view name_of(Vendor vendor);

// All that a family knows of a device.
struct Target {
  Vendor vendor = Vendor::cuda;
  std::string arch;  // as the compiler takes it: "sm_90", "gfx90a:xnack-"
  i64 wave = 32;
  i64 multiprocessors = 128;
  i64 max_block = 1024;
  i64 max_shared_bytes = i64{48} << 10;

  // Enough threads to hide the latency of device memory.
  i64 busy_threads() const { return multiprocessors * 1024; }
  // What a load brings in at least. NVIDIA's cache lines are longer, but are fetched by sectors.
  i64 fetch_bytes() const { return vendor == Vendor::cuda ? 32 : 64; }
  // The most blocks in one launch. HIP counts a grid's threads in 32 bits.
  i64 max_grid(i64 block) const;
};

// A typical device of an architecture, for compiling without one. Throws InputError unless the name
// looks like "sm_90" or "gfx90a"; whether the compiler knows it is not checked.
Target target_for(std::string_view arch);
// The same for a device class, such as "NVIDIA H100 (sm_90, 132 SMs, 79 GiB)".
Target target_of_class(const std::string& device_class);

}  // namespace pooltune::gpu
