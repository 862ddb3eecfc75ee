// As much of a vendor's runtime as exported source may use: it cannot allocate or synchronise.

#include <stddef.h>

#include "../prelude.inc"
#include "launch.h"

// The source declares its shared memory once in each namespace.
#undef __shared__
#define __shared__ "C"

struct dim3 {
  explicit dim3(unsigned count) : x(count) {}
  unsigned x;
};

using VENDOR(Stream_t) = void*;
enum VENDOR(Error_t) {
  VENDOR(Success),
  VENDOR(ErrorInvalidValue),
  VENDOR(ErrorInvalidDevice),
  VENDOR(ErrorLaunchFailure)
};

inline VENDOR(Error_t) VENDOR(LaunchKernel)(const void* kernel, dim3 grid, dim3 block,
                                            void** arguments, size_t shared_bytes, void*) {
  return emulator_launch(kernel, grid.x, block.x, kEmulatedWave, shared_bytes, arguments,
                         &emulator_hooks, reinterpret_cast<void**>(&emulator_shared))
             ? VENDOR(Success)
             : VENDOR(ErrorLaunchFailure);
}
