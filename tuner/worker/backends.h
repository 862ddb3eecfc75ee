#pragma once

#include <array>

#include "kernels/schedule/backend.h"

// The one place that knows which backends there are.
namespace pooltune {

inline constexpr auto kBackendNames = std::to_array<std::string_view>({"cpu", "cuda", "rocm"});

// Both throw MachineError, with the cure, if there is no such device. `simd` is a CPU target's
// name, or empty for the best.
int count_devices(std::string_view backend);
std::unique_ptr<Backend> open_backend(std::string_view backend, int device, std::string_view simd);

// The names and parameters of every backend's families, whether or not it has a device here. Their
// functions must not be called.
std::vector<Family> family_vocabulary();

}  // namespace pooltune
