// With the folder above on the include path, the host's compiler takes exported HIP source.
#pragma once

#define VENDOR(name) hip##name
constexpr int kEmulatedWave = 64;

#include "../runtime.inc"

enum hipDeviceAttribute_t { hipDeviceAttributeWarpSize };

inline hipError_t hipGetDevice(int* device) {
  *device = 0;
  return hipSuccess;
}

inline hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t, int) {
  *value = kEmulatedWave;
  return hipSuccess;
}
