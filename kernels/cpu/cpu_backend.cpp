#include "kernels/cpu/cpu_backend.h"

#include <sys/mman.h>

#include <chrono>
#include <cstdlib>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/cpu/families/families.h"
#include "kernels/cpu/host.h"

namespace pooltune::cpu {
namespace {

#if defined(__clang__)
constexpr const char* kCompiler = "clang " __clang_version__;
#else
constexpr const char* kCompiler = "gcc " __VERSION__;
#endif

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
  DeviceMemory allocate(i64 bytes) override {
    constexpr i64 kHugePage = 2 << 20;
    const i64 alignment = bytes >= 64 << 10 ? kHugePage : 4096;
    const i64 size = round_up(std::max<i64>(bytes, 1), alignment);
    void* memory = std::aligned_alloc(alignment, size);
    if (memory == nullptr) throw MachineError("out of memory for a buffer of {} bytes", bytes);
    if (alignment == kHugePage) {
      // Memory that the allocator has used before would keep its small pages.
      madvise(memory, size, MADV_DONTNEED);
      madvise(memory, size, MADV_HUGEPAGE);
    }
    return {static_cast<std::byte*>(memory), std::free};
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
  return {POOLTUNE_CPU_FAMILIES(POOLTUNE_MAKE_FAMILY)};
#undef POOLTUNE_MAKE_FAMILY
}

}  // namespace pooltune::cpu
