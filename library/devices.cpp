#include "library/devices.h"

#include <pthread.h>
#include <atomic>
#include <mutex>

#include "kernels/base/error.h"
#include "kernels/base/float_state.h"
#include "kernels/cpu/cpu_backend.h"
#include "kernels/cpu/host.h"
#include "kernels/cpu/openmp_pool.h"
#include "kernels/gpu/gpu.h"
#include "kernels/problem/to_c.h"

namespace pooltune {
namespace {

std::mutex opening;
std::atomic<bool> has_opened_gpu;
std::atomic<bool> has_inherited_gpu;

// A fork waits for a device that is being opened, or the child would find the lock held for ever.
const int fork_handlers = pthread_atfork([] { opening.lock(); }, [] { opening.unlock(); },
                                         [] {
                                           opening.unlock();
                                           has_inherited_gpu = has_opened_gpu.load();
                                         });

std::unique_ptr<Backend> open_gpu(std::int32_t backend, [[maybe_unused]] std::int32_t device) {
#ifdef POOLTUNE_CPU_ONLY
  throw MachineError("this library is for the CPU alone; link the shared one for {}",
                     backend_name(backend));
#else
  const gpu::Vendor vendor = backend == POOLTUNE_CUDA ? gpu::Vendor::cuda : gpu::Vendor::rocm;
  const int devices = gpu::count_devices(vendor);
  has_opened_gpu = true;
  if (device >= devices) throw MachineError("there is no {} device {}", name_of(vendor), device);
  return gpu::open_backend(vendor, device);
#endif
}

std::unique_ptr<Backend> open(std::int32_t backend, std::int32_t device) {
  if (backend < POOLTUNE_CPU || backend > POOLTUNE_ROCM || device < 0)
    throw InputError("backend {} and device {} name no device", backend, device);
  if (backend != POOLTUNE_CPU) return open_gpu(backend, device);
  if (device > 0) throw MachineError("there is no cpu device {}", device);
  // These set up statics at their first call, which takes a lock too.
  cpu::usable_cores();
  cpu::openmp_threads();
  cpu::openmp_pool();
  keeps_float_flags();
  return cpu::open_backend(cpu::supported_targets().front());
}

}  // namespace

void check_gpus_are_ours() {
  if (has_inherited_gpu)
    throw MachineError(
        "a GPU cannot be used in a process that was forked after one was opened; spawn it");
}

const Backend& shared_backend(std::int32_t backend, std::int32_t device) {
  if (backend != POOLTUNE_CPU) check_gpus_are_ours();
  const std::scoped_lock lock(opening);
  // Never destroyed: at exit a GPU's driver may be gone before we are.
  static auto& opened = *new std::map<std::pair<int, int>, std::unique_ptr<Backend>>;
  std::unique_ptr<Backend>& known = opened[{backend, device}];
  if (!known) known = open(backend, device);
  return *known;
}

}  // namespace pooltune
