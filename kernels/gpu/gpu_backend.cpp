#include "kernels/gpu/gpu_backend.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/gpu/families.h"

namespace pooltune::gpu {
namespace {

// About 50 µs: several times what it takes to enqueue an event and a kernel or a graph.
constexpr i64 kPauseCycles = 100'000;

class ProgramKernel final : public Kernel {
 public:
  ProgramKernel(std::shared_ptr<Device> device, Program program)
      : device_(std::move(device)), program_(std::move(program)), aligned_(load(true)) {}

  i64 workspace_bytes() const override { return program_.workspace_bytes; }

  void run(const Buffers& buffers, const Launch& launch) const override {
    std::array<const void*, 5> pointers{buffers.input, buffers.second, buffers.output,
                                        buffers.indices, launch.workspace};
    std::array<i64, 3> numbers{program_.images, program_.count, 0};
    std::array<void*, 8> arguments{};
    for (size_t i = 0; i < pointers.size(); ++i) arguments[i] = &pointers[i];
    for (size_t i = 0; i < numbers.size(); ++i) arguments[pointers.size() + i] = &numbers[i];

    device_->driver->activate();
    const Module& module = module_for(pointers);
    const i64 max_grid = device_->properties.target.max_grid(program_.block);
    i64& first_block = numbers.back();
    for (size_t pass = 0; pass < program_.passes.size(); ++pass) {
      const i64 blocks = program_.passes[pass].blocks();
      for (first_block = 0; first_block < blocks; first_block += max_grid) {
        const Grid grid{static_cast<unsigned>(std::min(max_grid, blocks - first_block)),
                        static_cast<unsigned>(program_.block),
                        static_cast<unsigned>(program_.shared_bytes)};
        device_->driver->launch(module.entries[pass], grid, launch.stream, arguments.data());
      }
    }
  }

 private:
  struct Module {
    Handle handle;
    std::vector<void*> entries;  // by pass
  };

  Module load(bool aligned) const {
    const Binary binary = device_->cache.compile(program_.source(aligned));
    Driver& driver = *device_->driver;
    driver.activate();
    Module module{driver.load_module(binary.code)};
    for (const Pass& pass : program_.passes) {
      module.entries.push_back(driver.function(module.handle.get(), pass.entry));
    }
    return module;
  }

  // Hardly anyone passes odd buffers, and compiling for them up front would double tuning time.
  const Module& module_for(std::span<const void* const> pointers) const {
    const auto is_aligned = [](const void* pointer) {
      return reinterpret_cast<std::uintptr_t>(pointer) % kWidestAccess == 0;
    };
    if (std::all_of(pointers.begin(), pointers.end(), is_aligned)) return aligned_;
    const std::scoped_lock lock(mutex_);
    if (!unaligned_.handle) unaligned_ = load(false);
    return unaligned_;
  }

  std::shared_ptr<Device> device_;
  Program program_;
  Module aligned_;
  mutable std::mutex mutex_;
  mutable Module unaligned_;
};

Handle capture(Driver& driver, void* stream, const std::function<void()>& enqueue) {
  driver.begin_capture(stream);
  try {
    enqueue();
  } catch (...) {
    // Otherwise the stream would go on capturing.
    driver.end_capture(stream);
    throw;
  }
  return driver.end_capture(stream);
}

DeviceInfo info_of(const Device& device) {
  const DeviceProperties& properties = device.properties;
  const Target& target = properties.target;
  std::string bus_id = properties.bus_id;
  std::replace(bus_id.begin(), bus_id.end(), ':', '-');
  const auto gibibytes =
      std::llround(std::ldexp(static_cast<double>(properties.memory_bytes), -30));
  return {.backend = std::string(name_of(target.vendor)),
          .device_class = fmt::format("{} ({}, {} {}, {} GiB)", properties.name, target.arch,
                                      target.multiprocessors,
                                      target.vendor == Vendor::cuda ? "SMs" : "CUs", gibibytes),
          .lock_name = fmt::format("{}-{}", name_of(target.vendor), bus_id),
          .environment = {{"kernels", POOLTUNE_KERNEL_HASH},
                          {"compiler", device.cache.compiler().identity()},
                          {"driver", properties.driver_version}},
          .memory_bytes = properties.memory_bytes,
          .last_cache_bytes = properties.last_cache_bytes,
          .cache_line = target.fetch_bytes()};
}

}  // namespace

Device::Device(const Binding& binding, int number)
    : driver(binding.open_driver(number)),
      properties(driver->properties()),
      cache(binding.open_compiler(), properties.target.arch) {}

GpuBackend::GpuBackend(const Binding& binding, int device)
    : device_(std::make_shared<Device>(binding, device)), info_(info_of(*device_)) {
  families = families_for(target(), [this](Program program) { return load(std::move(program)); });
  for (Family& baseline : device_->driver->baselines()) families.push_back(std::move(baseline));
}

std::unique_ptr<Kernel> GpuBackend::load(Program program) {
  return std::make_unique<ProgramKernel>(device_, std::move(program));
}

DeviceMemory GpuBackend::allocate(i64 bytes) {
  device_->driver->activate();
  Handle memory = device_->driver->allocate(std::max<i64>(bytes, 1));
  return {static_cast<std::byte*>(memory.get()),
          [device = device_, memory](std::byte*) mutable { memory.reset(); }};
}

// A driver may return from a copy or a fill before it is done.
void GpuBackend::transfer(i64 bytes, const std::function<void(Driver&)>& transfer) {
  Driver& driver = *device_->driver;
  driver.activate();
  driver.synchronize();
  if (bytes == 0) return;
  transfer(driver);
  driver.synchronize();
}

void GpuBackend::upload(void* device, const void* host, i64 bytes) {
  transfer(bytes, [&](Driver& driver) { driver.upload(device, host, bytes); });
}

void GpuBackend::download(void* host, const void* device, i64 bytes) {
  transfer(bytes, [&](Driver& driver) { driver.download(host, device, bytes); });
}

void GpuBackend::fill(void* device, std::byte value, i64 bytes) {
  transfer(bytes, [&](Driver& driver) {
    driver.fill(device, std::to_integer<unsigned char>(value), bytes);
  });
}

// Several calls are replayed as a graph, since a host launches short kernels more slowly than the
// device runs them.
double GpuBackend::time(const Kernel& kernel, std::span<const Buffers> rotation, i64 first,
                        i64 calls, void* workspace) {
  Driver& driver = *device_->driver;
  driver.activate();
  if (!stopwatch_) {
    stopwatch_ = {driver.create_stream(), driver.create_event(), driver.create_event(),
                  load(pause_program(kPauseCycles))};
  }
  void* stream = stopwatch_->stream.get();
  const auto enqueue = [&] {
    for (i64 call = 0; call < calls; ++call) {
      kernel.run(rotation[(first + call) % rotation.size()],
                 {.stream = stream, .workspace = workspace});
    }
  };
  const Handle graph = calls > 1 ? capture(driver, stream, enqueue) : nullptr;

  stopwatch_->pause->run({}, {.stream = stream});
  driver.record(stopwatch_->start.get(), stream);
  if (graph) {
    driver.replay(graph.get(), stream);
  } else {
    enqueue();
  }
  driver.record(stopwatch_->stop.get(), stream);
  driver.synchronize();
  return 1e-3 * driver.milliseconds_between(stopwatch_->start.get(), stopwatch_->stop.get());
}

void GpuBackend::precompile(const Problem& problem, std::span<const Schedule> schedules) {
  std::vector<std::string> sources;
  for (const Schedule& schedule : schedules) {
    if (const auto program = program_for(problem, schedule, target()))
      sources.push_back(program->source());
  }
  device_->cache.precompile(sources);
}

}  // namespace pooltune::gpu
