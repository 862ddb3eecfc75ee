#pragma once

#include <memory>

#include "kernels/gpu/target.h"
#include "kernels/schedule/backend.h"

// The CUDA and ROCm backends. Everything here throws MachineError, with the reason and the cure,
// if this build lacks the vendor's backend or the machine lacks its libraries.
namespace pooltune::gpu {

class Compiler;

// At least 1; a machine without a device is an error too.
int count_devices(Vendor vendor);

// Cheap: the context is made, and the compiler started, when they are first needed.
std::unique_ptr<Backend> open_backend(Vendor vendor, int device);

// Needs no device or driver.
std::unique_ptr<Compiler> open_compiler(Vendor vendor);

}  // namespace pooltune::gpu
