#pragma once

#include <optional>
#include <string>

#include "kernels/schedule/family.h"

namespace pooltune {

// The library's file: $POOLTUNE_ONEDNN, or else the one that the build found. Empty if the build
// had no oneDNN headers or the file is gone.
std::string onednn_path();

// oneDNN's pooling as a baseline, on the same plain buffers as ours. The library is loaded when a
// kernel is first prepared.
std::optional<Family> onednn_family();

// Loads the library. Throws MachineError if that fails.
std::string onednn_version();

}  // namespace pooltune
