#include "tuner/worker/backends.h"

#include "kernels/base/error.h"
#include "kernels/cpu/cpu_backend.h"
#include "kernels/gpu/families.h"
#include "kernels/gpu/gpu.h"

namespace pooltune {
namespace {

cpu::SimdTarget simd_target(std::string_view name) {
  const std::vector<cpu::SimdTarget> targets = cpu::supported_targets();
  for (const cpu::SimdTarget target : targets) {
    if (name.empty() || name == name_of(target)) return target;
  }
  throw MachineError("this CPU does not run {}; its best is --simd {}", name, name_of(targets[0]));
}

gpu::Vendor vendor_named(std::string_view backend) {
  for (const gpu::Vendor vendor : {gpu::Vendor::cuda, gpu::Vendor::rocm}) {
    if (backend == name_of(vendor)) return vendor;
  }
  throw MachineError("this build has no {} backend", backend);
}

}  // namespace

int count_devices(std::string_view backend) {
  return backend == "cpu" ? 1 : gpu::count_devices(vendor_named(backend));
}

std::unique_ptr<Backend> open_backend(std::string_view backend, int device, std::string_view simd) {
  const int count = count_devices(backend);
  if (device >= count) {
    throw MachineError("there is no {} device {}; --device can be 0 to {}", backend, device,
                       count - 1);
  }
  if (backend != "cpu") return gpu::open_backend(vendor_named(backend), device);
  return cpu::open_backend(simd_target(simd));
}

std::vector<Family> family_vocabulary() {
  std::vector<Family> all = cpu::families_for(cpu::SimdTarget::portable);
  for (Family& family : gpu::families_for({})) all.push_back(std::move(family));
  return all;
}

}  // namespace pooltune
