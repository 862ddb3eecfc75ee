#pragma once

#include "kernels/gpu/binding.h"

namespace pooltune::gpu {

std::unique_ptr<Compiler> open_nvrtc();

// It takes no problem where cuDNN is not installed. The driver must outlive it and its kernels.
Family cudnn_family(Driver& driver);

}  // namespace pooltune::gpu
