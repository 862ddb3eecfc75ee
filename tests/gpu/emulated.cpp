#include "tests/gpu/emulated.h"

#include "tuner/verify/workbench.h"

namespace pooltune::testing {
namespace {

// A workbench's guard zones would hide from ASan a read just past a tensor whose value is not used.
void run_without_guards(Backend& backend, const Problem& problem, const Kernel& kernel) {
  std::vector<DeviceMemory> memory;
  Buffers buffers;
  for (const Operand& operand : operands_of(problem))
    buffers.set(operand.role, memory.emplace_back(backend.allocate(operand.bytes())).get());
  // The emulator's device memory is the host's.
  generate_inputs(problem, Dataset::scaled, buffers);
  kernel.run(buffers, {.workspace = backend.allocate(kernel.workspace_bytes()).get()});
}

}  // namespace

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

std::string fault_of(Backend& backend, const Problem& problem, const Kernel& kernel,
                     Purpose purpose) {
  // Misaligned tensors would take a second compilation, so they have tests of their own.
  Workbench workbench(backend, problem, gpu::kWidestAccess);
  const bool is_candidate = purpose == Purpose::candidate;
  for (const Dataset dataset : kDatasets) {
    if (!applies_to(problem, dataset) || (!is_candidate && dataset != Dataset::random)) continue;
    const bool is_forward = dataset == Dataset::random || dataset == Dataset::nans;
    const ScopedVariable order("POOLTUNE_EMULATOR_ORDER", is_forward ? "forward" : "reverse");
    if (const auto fault = workbench.check(kernel, dataset, is_candidate)) return *fault;
  }
  run_without_guards(backend, problem, kernel);
  return "";
}

std::unique_ptr<Kernel> prepare(Backend& backend, const Problem& problem,
                                std::string_view schedule) {
  const Catalog catalog(backend.families, problem, {});
  return catalog.prepare(catalog.complete(Schedule::parse(schedule)));
}

}  // namespace pooltune::testing
