// Lets the host's C++ compiler take the device source, on its vendor-neutral path.

#include "hooks.h"

#define EXPORTED __attribute__((visibility("default")))

extern "C" {
EXPORTED EmulatorHooks* emulator_hooks;
}

#define __device__
#define __forceinline__ inline
#define __global__ EXPORTED
#define __launch_bounds__(threads)
#define threadIdx (emulator_hooks->thread)
#define blockIdx (emulator_hooks->block)
#define __syncthreads() emulator_hooks->barrier()
#define __shfl_xor emulator_hooks->shuffle_xor

// Turns the declaration of an array into that of a pointer to one, which is set for each launch.
#define __shared__
#define dynamic_shared (*emulator_shared)
extern "C" {
EXPORTED __attribute__((aligned(16))) unsigned char (*emulator_shared)[];
}

// Not every host compiler has the type.
#define _Float16 EmulatedHalf
struct EmulatedHalf {
  unsigned short bits;

  EmulatedHalf() = default;
  explicit EmulatedHalf(float value) : bits(emulator_hooks->encode_half(value)) {}
  explicit operator float() const { return emulator_hooks->decode_half(bits); }
};

// It stands still, so that a kernel which would wait for ever on a faulty clock does so here.
inline long long clock64() { return 0; }

#define UNARY(name)                                             \
  inline float name(float x) { return __builtin_##name##f(x); } \
  inline double name(double x) { return __builtin_##name(x); }
#define BINARY(name)                                                        \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
  inline double name(double x, double y) { return __builtin_##name(x, y); }

UNARY(ceil)
UNARY(fabs)
UNARY(floor)
UNARY(sqrt)
BINARY(fmax)
BINARY(fmin)
BINARY(pow)
