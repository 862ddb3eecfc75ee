#pragma once

#include "kernels/gpu/binding.h"

namespace pooltune::gpu {

// Of the major version whose headers this was built with, since structures differ between them.
SharedLibrary open_hip_library(std::string_view stem);

std::unique_ptr<Compiler> open_hiprtc();

}  // namespace pooltune::gpu
