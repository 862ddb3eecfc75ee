#include "kernels/cpu/cpu_backend.h"

#include <sys/mman.h>

#include <sys/resource.h>
#include <unistd.h>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/cpu/families/families.h"
#include "kernels/cpu/host.h"
#include "kernels/cpu/range_watch.h"

namespace pooltune::cpu {
namespace {

#if defined(__clang__)
constexpr const char* kCompiler = "clang " __clang_version__;
#else
constexpr const char* kCompiler = "gcc " __VERSION__;
#endif

constexpr i64 kHugePage = 2 << 20;

// Of unmapped memory on each side of a buffer: enough for an offset that has wrapped in 32 bits.
// It costs only addresses, which clusters sometimes ration.
i64 fence_bytes() {
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  return static_cast<i64>(std::min<rlim_t>(rlim_t{4} << 30U, addresses.rlim_cur / 256));
}

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(SimdTarget target)
      : info_{.backend = "cpu",
              .device_class = fmt::format("{} {}", cpu_model(), name_of(target)),
              .lock_name = "cpu",
              .environment = {{"kernels", POOLTUNE_KERNEL_HASH}, {"compiler", kCompiler}},
              .memory_bytes = usable_memory(),
              .last_cache_bytes = last_cache_bytes(),
              .is_host = true} {
    families = families_for(target);
  }

  const DeviceInfo& info() const override { return info_; }

  // Huge pages take the page table, and the luck of which cache sets pages fall into, out of the
  // timings. Without them the floor itself can be two or three times slower.
  std::optional<i64> fenced_size(i64 bytes) const override {
    return round_up(std::max<i64>(bytes, 1), bytes >= 64 << 10 ? kHugePage : sysconf(_SC_PAGESIZE));
  }

  DeviceMemory allocate(i64 bytes) override {
    const i64 size = *fenced_size(bytes);
    const i64 fence = fence_bytes();
    const i64 reserved = size + 2 * fence + kHugePage;
    void* mapping = mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw MachineError("out of memory for a buffer of {} bytes", bytes);
    const auto start = reinterpret_cast<intptr_t>(mapping);
    DeviceMemory memory(
        static_cast<std::byte*>(mapping) + (round_up(start + fence, kHugePage) - start),
        [mapping, reserved](std::byte*) { munmap(mapping, reserved); });
    if (mprotect(memory.get(), size, PROT_READ | PROT_WRITE) != 0)
      throw MachineError("out of memory for a buffer of {} bytes", bytes);
    madvise(memory.get(), size, MADV_HUGEPAGE);
    return memory;
  }

  void upload(void* device, const void* host, i64 bytes) override {
    std::memcpy(device, host, bytes);
  }
  void download(void* host, const void* device, i64 bytes) override {
    std::memcpy(host, device, bytes);
  }
  void fill(void* device, std::byte value, i64 bytes) override {
    std::memset(device, static_cast<int>(value), bytes);
  }

  double time(const Kernel& kernel, std::span<const Buffers> rotation, i64 first, i64 calls,
              void* workspace) override {
    const Launch launch{.workspace = workspace};
    size_t next = first % rotation.size();
    const auto start = std::chrono::steady_clock::now();
    for (; calls > 0; --calls) {
      kernel.run(rotation[next], launch);
      if (++next == rotation.size()) next = 0;
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Backend> open_backend(SimdTarget target) {
  return std::make_unique<CpuBackend>(target);
}

std::vector<Family> families_for(SimdTarget target) {
#define POOLTUNE_MAKE_FAMILY(name) name##_family(target),
  std::vector<Family> families{POOLTUNE_CPU_FAMILIES(POOLTUNE_MAKE_FAMILY)};
#undef POOLTUNE_MAKE_FAMILY
  for (Family& family : families) {
    if (family.purpose != Purpose::candidate) continue;
    family.prepare = [prepare = std::move(family.prepare)](
                         const Problem& problem, const Settings& settings, const Limits& limits) {
      return with_range_watch(prepare(problem, settings, limits), problem, settings.at("threads"));
    };
  }
  return families;
}

}  // namespace pooltune::cpu
