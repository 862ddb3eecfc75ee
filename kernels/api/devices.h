#pragma once

#include "kernels/schedule/backend.h"

namespace pooltune {

// Opened at the first call, and kept for the life of the process. Throws MachineError.
const Backend& shared_backend(std::int32_t backend, std::int32_t device);

}  // namespace pooltune
