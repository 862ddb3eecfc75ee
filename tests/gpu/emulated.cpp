#include "tests/gpu/emulated.h"

#include "tuner/verify/workbench.h"

namespace pooltune::testing {

std::span<const std::unique_ptr<gpu::GpuBackend>> emulated_devices() {
  static const auto kDevices = [] {
    std::vector<std::unique_ptr<gpu::GpuBackend>> devices;
    const auto add = [&](const gpu::Binding& binding) {
      for (int device = 0; device < binding.count_devices(); ++device) {
        devices.push_back(std::make_unique<gpu::GpuBackend>(binding, device));
      }
    };
#ifdef POOLTUNE_HAS_CUDA
    add(gpu::cuda_binding());
#endif
#ifdef POOLTUNE_HAS_ROCM
    add(gpu::rocm_binding());
#endif
    return devices;
  }();
  return kDevices;
}

gpu::GpuBackend& emulated_device() { return *emulated_devices().front(); }

std::string fault_of(Backend& backend, const Problem& problem, const Kernel& kernel, Role role) {
  Workbench workbench(backend, problem);
  const bool is_candidate = role == Role::candidate;
  for (const Dataset dataset : kDatasets) {
    if (!is_candidate && dataset != Dataset::random) continue;
    const bool is_forward = dataset == Dataset::random || dataset == Dataset::nans;
    const ScopedVariable order("POOLTUNE_EMULATOR_ORDER", is_forward ? "forward" : "reverse");
    if (const auto fault = workbench.check(kernel, dataset, is_candidate)) return *fault;
  }
  return "";
}

std::unique_ptr<Kernel> prepare(Backend& backend, const Problem& problem,
                                std::string_view schedule) {
  const Catalog catalog(backend.families, problem, {});
  return catalog.prepare(catalog.complete(Schedule::parse(schedule)));
}

}  // namespace pooltune::testing
