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
  ProgramKernel(std::shared_ptr<Device> device, Programs programs)
      : device_(std::move(device)),
        programs_(std::move(programs)),
        tuned_(programs_.tuned.form(device_->properties.target)),
        general_(programs_.general.form(device_->properties.target)),
        tuned_module_(load(programs_.tuned, true, tuned_)) {}

  Stretch stretch() const override { return Stretch::any; }
  i64 workspace_bytes() const override { return workspace_bytes_at(programs_.tuned.sizes); }
  i64 workspace_bytes_at(Sizes sizes) const override {
    return launching::workspace_of(tuned_, general_, {sizes.batch, sizes.count});
  }

  void run(const Buffers& buffers, const Launch& launch) const override {
    const Sizes sizes = launch.sizes != nullptr ? *launch.sizes : programs_.tuned.sizes;
    const launching::Extents extents{sizes.batch, sizes.count};
    launching::Pointers pointers{};
    for (size_t i = 0; i < kRoleCount; ++i) pointers.at[i] = buffers[kRoles[i]];
    pointers.at[kRoleCount] = launch.workspace;

    Driver& driver = *device_->driver;
    const Activation activation(driver);
    launching::launch(launching::tuned_form_takes(tuned_, pointers, extents) ? tuned_ : general(),
                      pointers, extents,
                      [&](const void* kernel, unsigned blocks, unsigned threads,
                          unsigned shared_bytes, void** arguments) {
                        driver.launch(const_cast<void*>(kernel), {blocks, threads, shared_bytes},
                                      launch.stream, arguments);
                        return 0;
                      });
  }

 private:
  // Gives the form its kernels.
  Handle load(const Program& program, bool aligned, launching::Form& form) const {
    const Binary binary = device_->cache.compile(program.source(aligned));
    Driver& driver = *device_->driver;
    const Activation activation(driver);
    Handle module = bound_to(driver, driver.load_module(binary.code));
    for (int i = 0; i < form.step_count; ++i)
      form.steps[i].kernel = driver.function(module.get(), program.passes[i].entry);
    return module;
  }

  // Few calls need it, and compiling it up front would double tuning time.
  const launching::Form& general() const {
    const std::scoped_lock lock(mutex_);
    if (!general_module_) general_module_ = load(programs_.general, false, general_);
    return general_;
  }

  std::shared_ptr<Device> device_;
  Programs programs_;
  launching::Form tuned_;
  mutable launching::Form general_;
  Handle tuned_module_;
  mutable std::mutex mutex_;
  mutable Handle general_module_;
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
  families =
      families_for(target(), [this](Programs programs) { return load(std::move(programs)); });
  for (Family& baseline : device_->driver->baselines()) families.push_back(std::move(baseline));
}

std::unique_ptr<Kernel> GpuBackend::load(Programs programs) {
  return std::make_unique<ProgramKernel>(device_, std::move(programs));
}

DeviceMemory GpuBackend::allocate(i64 bytes) {
  Driver& driver = *device_->driver;
  const Activation activation(driver);
  Handle memory = bound_to(driver, driver.allocate(std::max<i64>(bytes, 1)));
  return {static_cast<std::byte*>(memory.get()),
          [device = device_, memory](std::byte*) mutable { memory.reset(); }};
}

// A driver may return from a copy or a fill before it is done.
void GpuBackend::transfer(i64 bytes, const std::function<void(Driver&)>& transfer) {
  Driver& driver = *device_->driver;
  const Activation activation(driver);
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
  const Activation activation(driver);
  if (!stopwatch_) {
    stopwatch_ = {bound_to(driver, driver.create_stream()), bound_to(driver, driver.create_event()),
                  bound_to(driver, driver.create_event()),
                  load({pause_program(kPauseCycles), pause_program(kPauseCycles)})};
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
