#pragma once

#include "kernels/schedule/backend.h"

namespace pooltune {

// Opened at the first call, and kept for the life of the process. Throws MachineError.
const Backend& shared_backend(std::int32_t backend, std::int32_t device);

// Throws MachineError in a forked child whose parent had opened a GPU: no driver survives a fork.
void check_gpus_are_ours();

}  // namespace pooltune
