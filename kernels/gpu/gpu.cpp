#include "kernels/gpu/gpu.h"

#include "kernels/base/error.h"
#include "kernels/gpu/binding.h"
#include "kernels/gpu/gpu_backend.h"

namespace pooltune::gpu {
namespace {

const Binding& binding_of([[maybe_unused]] Vendor vendor) {
#ifdef POOLTUNE_HAS_CUDA
  if (vendor == Vendor::cuda) return cuda_binding();
#endif
#ifdef POOLTUNE_HAS_ROCM
  if (vendor == Vendor::rocm) return rocm_binding();
#endif
  throw MachineError("this build lacks the {} backend; install {} and build again", name_of(vendor),
                     vendor == Vendor::cuda ? "the CUDA toolkit (cuda.h and nvrtc.h)"
                                            : "HIP (ROCm, or Debian's libamdhip64-dev)");
}

}  // namespace

int count_devices(Vendor vendor) { return binding_of(vendor).count_devices(); }

std::unique_ptr<Backend> open_backend(Vendor vendor, int device) {
  const int devices = count_devices(vendor);
  if (device < 0 || device >= devices) {
    throw MachineError("there is no {} device {}; choose one from 0 to {}", name_of(vendor), device,
                       devices - 1);
  }
  return std::make_unique<GpuBackend>(binding_of(vendor), device);
}

std::unique_ptr<Compiler> open_compiler(Vendor vendor) {
  return binding_of(vendor).open_compiler();
}

}  // namespace pooltune::gpu
