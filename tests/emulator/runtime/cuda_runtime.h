// With this folder on the include path, the host's compiler takes exported CUDA source.
#pragma once

#define VENDOR(name) cuda##name
constexpr int kEmulatedWave = 32;

#include "runtime.inc"
