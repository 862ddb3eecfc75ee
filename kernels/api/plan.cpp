#include "kernels/api/plan.h"

#include "kernels/api/devices.h"
#include "kernels/api/table.h"
#include "kernels/base/error.h"
#include "kernels/cpu/host.h"

namespace pooltune {
namespace {

constexpr std::uintptr_t kWorkspaceAlignment = 256;

class CallersPool final : public ThreadPool {
 public:
  explicit CallersPool(const pooltune_launch& launch) : launch_(launch) {}

  void run(int tasks, Task task, const void* context) const override {
    launch_.parallel_for(launch_.pool, tasks, task, context);
  }

 private:
  const pooltune_launch& launch_;
};

// The calling thread's workspace. It is taken away while in use, since a thread that waits for a
// pool may be given other work, which may call us again.
class OwnWorkspace {
 public:
  explicit OwnWorkspace(size_t bytes) : memory_(std::move(kept())) {
    if (memory_.size() < bytes) memory_ = std::vector<std::byte>(bytes);
  }
  OwnWorkspace(const OwnWorkspace&) = delete;
  OwnWorkspace& operator=(const OwnWorkspace&) = delete;
  ~OwnWorkspace() { kept() = std::move(memory_); }

  void* data() { return memory_.data(); }

 private:
  static std::vector<std::byte>& kept() {
    thread_local std::vector<std::byte> memory;
    return memory;
  }

  std::vector<std::byte> memory_;
};

void* aligned(void* workspace) {
  const auto address = reinterpret_cast<std::uintptr_t>(workspace);
  return static_cast<std::byte*>(workspace) + (-address & (kWorkspaceAlignment - 1));
}

}  // namespace

Plan::Plan(const Problem& problem, const pooltune_table* table, pooltune_options options)
    : is_host_(options.backend == POOLTUNE_CPU) {
  if (options.threads < 0 || options.threads > 1024)
    throw InputError("threads is {}; it must be from 0 to 1024", options.threads);
  const Backend& backend = shared_backend(options.backend, options.device);
  info_.device_class = backend.info().device_class.c_str();
  info_.schedule = "";
  const auto measure = [](const std::optional<TensorSpec>& tensor, size_t& bytes) {
    bytes = tensor ? tensor->bytes() : 0;
    return Demand{bytes > 0, static_cast<std::uintptr_t>(bytes > 0 ? size_of(tensor->dtype) : 1)};
  };
  const Tensors tensors = tensors_of(problem);
  input_ = measure(tensors.input, info_.input_bytes);
  second_ = measure(tensors.second, info_.second_bytes);
  output_ = measure(tensors.output, info_.output_bytes);
  indices_ = measure(tensors.indices, info_.indices_bytes);
  if (is_empty(problem)) return;

  if (options.threads == 0) options.threads = cpu::usable_cores();
  if (options.device_class == nullptr) options.device_class = info_.device_class;
  const Catalog catalog(backend.families, problem, {.threads = options.threads});
  const TableChoice choice = choose_from(table, problem, catalog, options);
  kernel_ = catalog.prepare(choice.schedule);
  schedule_ = choice.schedule.text();
  info_.source = choice.source;
  info_.entry = choice.entry;
  info_.schedule = schedule_.c_str();
  if (const i64 bytes = kernel_->workspace_bytes(); bytes > 0)
    info_.workspace_bytes = bytes + kWorkspaceAlignment - 1;
}

void Plan::Demand::check(const void* address, const char* name) const {
  if (address == nullptr && is_needed) throw InputError("{} is null, but the problem has it", name);
  if ((reinterpret_cast<std::uintptr_t>(address) & (alignment - 1)) != 0)
    throw InputError("{} must be aligned to its elements, of {} bytes", name, alignment);
}

void Plan::run(const pooltune_buffers& buffers, const pooltune_launch& launch) const {
  if (!kernel_) return;
  input_.check(buffers.input, "input");
  second_.check(buffers.second, "second");
  output_.check(buffers.output, "output");
  indices_.check(buffers.indices, "indices");
  const CallersPool pool(launch);
  const auto run_with = [&](void* workspace) {
    kernel_->run({buffers.input, second_.is_needed ? buffers.second : nullptr, buffers.output,
                  indices_.is_needed ? buffers.indices : nullptr},
                 {launch.parallel_for != nullptr ? &pool : nullptr, launch.stream, workspace});
  };
  if (info_.workspace_bytes == 0) return run_with(nullptr);
  if (launch.workspace != nullptr) return run_with(aligned(launch.workspace));
  if (!is_host_)
    throw InputError("workspace is null, but the plan needs {} bytes", info_.workspace_bytes);
  OwnWorkspace own(info_.workspace_bytes);
  run_with(aligned(own.data()));
}

}  // namespace pooltune
