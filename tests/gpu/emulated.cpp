#include "tests/gpu/emulated.h"

#include "tuner/verify/workbench.h"

namespace pooltune::testing {
namespace {

// A workbench's guard zones would hide from ASan a read just past a tensor whose value is not used.
void run_without_guards(Backend& backend, const Problem& problem, const Kernel& kernel) {
  const Tensors tensors = tensors_of(problem);
  const auto allocate = [&](const std::optional<TensorSpec>& tensor,
                            void (*generate)(const Problem&, Dataset, void*) = nullptr) {
    std::vector<std::byte> host(tensor ? tensor->bytes() : 0);
    DeviceMemory memory = backend.allocate(std::ssize(host));
    if (generate != nullptr) generate(problem, Dataset::scaled, host.data());
    backend.upload(memory.get(), host.data(), std::ssize(host));
    return memory;
  };
  kernel.run({allocate(tensors.input, generate_input).get(),
              allocate(tensors.second, generate_second_input).get(), allocate(tensors.output).get(),
              allocate(tensors.indices).get()},
             {.workspace = backend.allocate(kernel.workspace_bytes()).get()});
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

std::string fault_of(Backend& backend, const Problem& problem, const Kernel& kernel, Role role) {
  Workbench workbench(backend, problem);
  const bool is_candidate = role == Role::candidate;
  for (const Dataset dataset : kDatasets) {
    if (!is_candidate && dataset != Dataset::random) continue;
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
