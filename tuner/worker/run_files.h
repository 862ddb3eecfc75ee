#pragma once

#include <functional>
#include <string>

#include "kernels/schedule/backend.h"

namespace pooltune {

// The .npy files of one `run`. Those that the problem does not have are empty.
struct RunFiles {
  std::string input;
  std::string second;  // coordinates or boxes; offsets are part of the problem
  std::string output;
  std::string indices;
};

// Reads the inputs, has `compute` fill the outputs in host memory, and writes them. An empty
// problem is not computed.
void run_on_files(const Problem& problem, const RunFiles& files,
                  const std::function<void(const Buffers&)>& compute);

// One call of a kernel on tensors that are in host memory.
void run_from_host(Backend& backend, const Kernel& kernel, const Problem& problem,
                   const Buffers& host);

}  // namespace pooltune
