#include "library/plan.h"

#include <bit>
#include <cassert>
#include <utility>

#include "kernels/base/error.h"
#include "kernels/base/float_state.h"
#include "kernels/cpu/openmp_pool.h"
#include "kernels/problem/to_c.h"
#include "library/devices.h"
#include "library/table.h"

namespace pooltune {
namespace {

constexpr std::uintptr_t kWorkspaceAlignment = 256;

constexpr i64 kLargestSize = i64{1} << 48;
// Past this many, a plan prepares the kernel for yet another batch at every call.
constexpr int kMostVariants = 128;

Limits limits_of(const pooltune_options& options) {
  if (options.threads < 0 || options.threads > 1024)
    throw InputError("threads is {}; it must be from 0 to 1024", options.threads);
  const bool cold = options.cold != 0;
  if (options.backend != POOLTUNE_CPU) return {.cold = cold};
  return {options.threads > 0 ? options.threads : cpu::openmp_threads(), cold};
}

// With room to align it.
size_t workspace_of(const Kernel& kernel, Sizes sizes) {
  const i64 bytes = kernel.workspace_bytes_at(sizes);
  return bytes > 0 ? bytes + kWorkspaceAlignment - 1 : 0;
}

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

Plan::Plan(Problem problem, const pooltune_table* table, pooltune_options options)
    : problem_(std::move(problem)),
      sizes_(sizes_of(problem_)),
      backend_(shared_backend(options.backend, options.device)),
      is_host_(backend_.info().is_host),
      limits_(limits_of(options)),
      rules_(problem_, is_host_) {
  info_.device_class = backend_.info().device_class.c_str();
  info_.schedule = "";
  for (const Operand& operand : rules_.operands()) {
    info_.*c_place_of(operand.role).bytes = operand.bytes();
    has_count_ |= operand.grows_with == &Sizes::count;
  }
  if (info_.output_bytes == 0) return;

  Lookup lookup(backend_.families, problem_, limits_);
  add_winners(lookup, table, options.backend,
              options.device_class != nullptr ? options.device_class : info_.device_class);
  Choice choice = lookup.choose();
  schedule_ = std::move(choice.schedule);
  kernel_ = find_family(backend_.families, schedule_.family)
                ->prepare(problem_, schedule_.settings, limits_);
  schedule_text_ = schedule_.text();
  static_assert(static_cast<int>(Source::tuned) == POOLTUNE_FROM_TUNED &&
                static_cast<int>(Source::neighbour) == POOLTUNE_FROM_NEIGHBOUR);
  info_.source = static_cast<std::int32_t>(choice.source);
  info_.entry = choice.source != Source::untuned ? &table->entries[choice.winner] : nullptr;
  info_.schedule = schedule_text_.c_str();
  info_.workspace_bytes = workspace_of(*kernel_, sizes_);
}

Plan::~Plan() {
  for (const Variant* variant = variants_; variant != nullptr;)
    delete std::exchange(variant, variant->next);
}

// Rows and boxes change with every call, so one kernel serves all that have as many binary digits.
// It then has about the right number of threads for each.
Sizes Plan::capacity_for(Sizes sizes) const {
  if (!has_count_) return sizes;
  const auto all_ones = [](i64 size) {
    return (i64{1} << std::bit_width(static_cast<u64>(size))) - 1;
  };
  return {all_ones(sizes.batch), all_ones(sizes.count)};
}

std::shared_ptr<const Kernel> Plan::kernel_for(Sizes capacity) const {
  const DefaultFloatState state;
  const Problem problem = resized(problem_, capacity);
  validate(problem);
  if (is_empty(problem)) return nullptr;
  if (kernel_ && kernel_->stretch() == Kernel::Stretch::any) return kernel_;
  const Catalog catalog(backend_.families, problem, limits_);
  Schedule schedule = schedule_;
  if (capacity != capacity_for(sizes_) || !catalog.contains(schedule)) {
    const pooltune_problem own = to_c(problem_);
    Lookup lookup(backend_.families, problem, limits_);
    if (info_.source != POOLTUNE_FROM_DEFAULT)
      lookup.consider({&own, schedule_text_.c_str(), limits_, 0});
    schedule = lookup.choose().schedule;
  }
  std::shared_ptr<const Kernel> kernel = catalog.prepare(schedule);
  assert(!has_count_ || kernel->stretch() != Kernel::Stretch::none);
  return kernel;
}

template <class Use>
void Plan::with_kernel(Sizes sizes, const Use& use) const {
  if (!has_count_) sizes.count = 0;
  if (sizes == sizes_) {
    if (kernel_) use(*kernel_, sizes);
    return;
  }
  if (std::min(sizes.batch, sizes.count) < 0 || std::max(sizes.batch, sizes.count) > kLargestSize)
    throw InputError("batch is {} and count is {}; each must be from 0 to {}", sizes.batch,
                     sizes.count, kLargestSize);
  const Sizes capacity = capacity_for(sizes);
  int known = 0;
  for (const Variant* variant = variants_; variant != nullptr; variant = variant->next, ++known) {
    if (variant->capacity != capacity) continue;
    if (variant->kernel) use(*variant->kernel, sizes);
    return;
  }
  const std::shared_ptr<const Kernel> kernel = kernel_for(capacity);
  if (known < kMostVariants) {
    auto* variant = new Variant{capacity, kernel, variants_};
    while (!variants_.compare_exchange_weak(variant->next, variant)) {
    }
  }
  if (kernel) use(*kernel, sizes);
}

size_t Plan::workspace_bytes(Sizes sizes) const {
  size_t bytes = 0;
  with_kernel(sizes, [&](const Kernel& kernel, Sizes own) { bytes = workspace_of(kernel, own); });
  return bytes;
}

void Plan::run(Sizes sizes, const pooltune_buffers& buffers, const pooltune_launch& launch) const {
  if (!is_host_) check_gpus_are_ours();
  with_kernel(sizes, [&](const Kernel& kernel, Sizes own) {
    const bool is_planned = own == sizes_;
    const size_t bytes = is_planned ? info_.workspace_bytes : workspace_of(kernel, own);
    const auto* given = static_cast<const std::byte*>(launch.workspace);
    const Buffers checked = rules_.check(buffers, own, {given, given != nullptr ? bytes : 0});
    const CallersPool pool(launch);
    const auto run_with = [&](void* workspace) {
      kernel.run(checked, {launch.parallel_for != nullptr ? &pool : nullptr, launch.stream,
                           workspace, is_planned ? nullptr : &own});
    };
    if (bytes == 0) return run_with(nullptr);
    if (given != nullptr) return run_with(aligned(launch.workspace));
    if (!is_host_) throw InputError("workspace is null, but the call needs {} bytes", bytes);
    OwnWorkspace kept(bytes);
    run_with(aligned(kept.data()));
  });
}

}  // namespace pooltune
