#include "tuner/worker/backends.h"

#include "kernels/base/error.h"
#include "kernels/cpu/cpu_backend.h"

namespace pooltune {
namespace {

cpu::SimdTarget simd_target(std::string_view name) {
  const std::vector<cpu::SimdTarget> targets = cpu::supported_targets();
  for (const cpu::SimdTarget target : targets) {
    if (name.empty() || name == name_of(target)) return target;
  }
  throw MachineError("this CPU does not run {}; its best is --simd {}", name, name_of(targets[0]));
}

}  // namespace

int count_devices(std::string_view backend) {
  if (backend == "cpu") return 1;
  throw MachineError("this build has no {} backend", backend);
}

std::unique_ptr<Backend> open_backend(std::string_view backend, int device, std::string_view simd) {
  const int count = count_devices(backend);
  if (device >= count) {
    throw MachineError("there is no {} device {}; --device can be 0 to {}", backend, device,
                       count - 1);
  }
  return cpu::open_backend(simd_target(simd));
}

std::vector<Family> family_vocabulary() { return cpu::families_for(cpu::SimdTarget::portable); }

}  // namespace pooltune
