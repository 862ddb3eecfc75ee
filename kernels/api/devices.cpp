#include "kernels/api/devices.h"

#include <mutex>

#include "kernels/api/c_problem.h"
#include "kernels/base/error.h"
#include "kernels/cpu/cpu_backend.h"
#include "kernels/gpu/gpu.h"

namespace pooltune {
namespace {

std::unique_ptr<Backend> open_gpu(std::int32_t backend, [[maybe_unused]] std::int32_t device) {
#ifdef POOLTUNE_CPU_ONLY
  throw MachineError("this library is for the CPU alone; link the shared one for {}",
                     backend_name(backend));
#else
  const gpu::Vendor vendor = backend == POOLTUNE_CUDA ? gpu::Vendor::cuda : gpu::Vendor::rocm;
  if (device >= gpu::count_devices(vendor))
    throw MachineError("there is no {} device {}", name_of(vendor), device);
  return gpu::open_backend(vendor, device);
#endif
}

std::unique_ptr<Backend> open(std::int32_t backend, std::int32_t device) {
  if (backend < POOLTUNE_CPU || backend > POOLTUNE_ROCM || device < 0)
    throw InputError("backend {} and device {} name no device", backend, device);
  if (backend != POOLTUNE_CPU) return open_gpu(backend, device);
  if (device > 0) throw MachineError("there is no cpu device {}", device);
  return cpu::open_backend(cpu::supported_targets().front());
}

}  // namespace

const Backend& shared_backend(std::int32_t backend, std::int32_t device) {
  static std::mutex mutex;
  // Never destroyed: at exit a GPU's driver may be gone before we are.
  static auto& opened = *new std::map<std::pair<int, int>, std::unique_ptr<Backend>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Backend>& known = opened[{backend, device}];
  if (!known) known = open(backend, device);
  return *known;
}

}  // namespace pooltune
