#pragma once

#include <span>

#include "kernels/schedule/family.h"

namespace pooltune {

struct DeviceInfo {
  std::string backend;  // "cpu", "cuda" or "rocm"
  // Like machines share records under it: the CPU model with its SIMD target, or the GPU's name,
  // architecture and size.
  std::string device_class;
  // Names this very device among the machine's others, for the timing lock. Fit for a file name.
  std::string lock_name;
  // What else times depend on: "kernels" (a hash of their source), "compiler", "driver".
  std::map<std::string, std::string> environment;
  i64 memory_bytes = 0;
  i64 last_cache_bytes = 0;
  i64 cache_line = 64;
  bool is_host = false;  // its memory is the host's, and it runs on the host's threads
};

// Device memory, aligned to at least 256 bytes.
using DeviceMemory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// One opened device. Every call throws MachineError if the device refuses or has faulted.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;

  virtual DeviceMemory allocate(i64 bytes) = 0;
  // The least size, of at least `bytes`, whose allocation has unmapped memory right before and
  // after it. Nothing if the device cannot do that.
  virtual std::optional<i64> fenced_size(i64 /*bytes*/) const { return std::nullopt; }
  // These three wait for earlier kernels, and are complete when they return.
  virtual void upload(void* device, const void* host, i64 bytes) = 0;
  virtual void download(void* host, const void* device, i64 bytes) = 0;
  virtual void fill(void* device, std::byte value, i64 bytes) = 0;

  // Runs `calls` calls back to back, call i on rotation[(first + i) % size], waits for them, and
  // gives the seconds that they took on the device.
  virtual double time(const Kernel& kernel, std::span<const Buffers> rotation, i64 first, i64 calls,
                      void* workspace) = 0;

  // A hint that these will be prepared soon, so that they can be compiled side by side.
  virtual void precompile(const Problem& /*problem*/, std::span<const Schedule> /*schedules*/) {}

  // Candidates, baselines, and one family named "floor". Their functions may refer to the backend.
  std::vector<Family> families;
};

}  // namespace pooltune
