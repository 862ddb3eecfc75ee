#pragma once

#include <functional>
#include <string>

#include "kernels/schedule/backend.h"

namespace pooltune {

// The .npy files of one `run`. Offsets are part of the problem, and have none; nor need indices
// that are written.
using RunFiles = ByRole<std::string>;

// Reads the inputs, has `compute` fill the outputs in host memory, and writes them. An empty
// problem is not computed.
void run_on_files(const Problem& problem, const RunFiles& files,
                  const std::function<void(const Buffers&)>& compute);

// One call of a kernel on tensors that are in host memory. It may need them to be aligned so.
void run_from_host(Backend& backend, const Kernel& kernel, const Problem& problem,
                   const Buffers& host, i64 alignment);

}  // namespace pooltune
