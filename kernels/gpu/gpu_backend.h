#pragma once

#include "kernels/gpu/binding.h"
#include "kernels/gpu/compile_cache.h"
#include "kernels/gpu/program.h"
#include "kernels/schedule/backend.h"

namespace pooltune::gpu {

// What a backend shares with its kernels and memory, which may outlive it.
struct Device {
  std::unique_ptr<Driver> driver;
  DeviceProperties properties;
  CompileCache cache;

  Device(const Binding& binding, int number);
};

// The backend of either vendor.
class GpuBackend final : public Backend {
 public:
  GpuBackend(const Binding& binding, int device);

  const DeviceInfo& info() const override { return info_; }
  const Target& target() const { return device_->properties.target; }

  DeviceMemory allocate(i64 bytes) override;
  void upload(void* device, const void* host, i64 bytes) override;
  void download(void* host, const void* device, i64 bytes) override;
  void fill(void* device, std::byte value, i64 bytes) override;
  double time(const Kernel& kernel, std::span<const Buffers> rotation, i64 first, i64 calls,
              void* workspace) override;
  void precompile(const Problem& problem, std::span<const Schedule> schedules) override;

  // Compiles and loads the tuned program. The first run that needs the general one does so for
  // that.
  std::unique_ptr<Kernel> load(Programs programs);

 private:
  struct Stopwatch {
    Handle stream;
    Handle start;
    Handle stop;
    std::unique_ptr<Kernel> pause;
  };

  // Runs `transfer` while the device is otherwise idle.
  void transfer(i64 bytes, const std::function<void(Driver&)>& transfer);

  std::shared_ptr<Device> device_;
  DeviceInfo info_;
  std::optional<Stopwatch> stopwatch_;
};

}  // namespace pooltune::gpu
