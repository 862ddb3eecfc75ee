// The binding to AMD's HIP runtime.

#include <hip/hip_runtime_api.h>

#include "kernels/rocm/libraries.h"

namespace pooltune::gpu {

template <>
std::string describe(hipError_t status);

namespace {

// The header overloads this name with a template, so the C function is picked by its parameters.
// The cast would not compile if the header declared anything else.
using Malloc =
    std::remove_pointer_t<decltype(static_cast<hipError_t (*)(void**, size_t)>(hipMalloc))>;

struct Api {
  SharedLibrary library = open_hip_library("libamdhip64");
  decltype(hipGetErrorString)* error_string = POOLTUNE_IMPORT(library, hipGetErrorString);
  Checked<Malloc> allocate{library.function<Malloc>("hipMalloc"), "hipMalloc"};
  POOLTUNE_CHECKED(version, hipRuntimeGetVersion);
  POOLTUNE_CHECKED(count_devices, hipGetDeviceCount);
  POOLTUNE_CHECKED(properties, hipGetDeviceProperties);
  POOLTUNE_CHECKED(get_device, hipGetDevice);
  POOLTUNE_CHECKED(set_device, hipSetDevice);
  POOLTUNE_CHECKED(synchronize, hipDeviceSynchronize);
  POOLTUNE_CHECKED(free, hipFree);
  POOLTUNE_CHECKED(copy, hipMemcpy);
  POOLTUNE_CHECKED(fill, hipMemset);
  POOLTUNE_CHECKED(load_module, hipModuleLoadData);
  POOLTUNE_CHECKED(unload_module, hipModuleUnload);
  POOLTUNE_CHECKED(function, hipModuleGetFunction);
  POOLTUNE_CHECKED(launch, hipModuleLaunchKernel);
  POOLTUNE_CHECKED(create_stream, hipStreamCreateWithFlags);
  POOLTUNE_CHECKED(destroy_stream, hipStreamDestroy);
  POOLTUNE_CHECKED(create_event, hipEventCreate);
  POOLTUNE_CHECKED(destroy_event, hipEventDestroy);
  POOLTUNE_CHECKED(record, hipEventRecord);
  POOLTUNE_CHECKED(elapsed, hipEventElapsedTime);
  POOLTUNE_CHECKED(begin_capture, hipStreamBeginCapture);
  POOLTUNE_CHECKED(end_capture, hipStreamEndCapture);
  POOLTUNE_CHECKED(destroy_graph, hipGraphDestroy);
  POOLTUNE_CHECKED(instantiate, hipGraphInstantiate);
  POOLTUNE_CHECKED(destroy_instance, hipGraphExecDestroy);
  POOLTUNE_CHECKED(replay, hipGraphLaunch);
};

const Api& api() {
  static const Api kApi;
  return kApi;
}

hipStream_t stream_of(void* stream) { return static_cast<hipStream_t>(stream); }

int count_devices() {
  int devices = 0;
  const hipError_t status = api().count_devices.unchecked(&devices);
  if (status == hipSuccess && devices > 0) return devices;
  throw MachineError(
      "HIP finds no device ({}); check rocminfo, access to /dev/kfd, and HIP_VISIBLE_DEVICES",
      describe(status));
}

class HipDriver final : public Driver {
 public:
  explicit HipDriver(int device) : device_(device) {}

  DeviceProperties properties() const override {
    hipDeviceProp_t device{};
    int version = 0;
    api().properties(&device, device_);
    api().version(&version);
    return {
        .target = {.vendor = Vendor::rocm,
                   .arch = device.gcnArchName,
                   .wave = device.warpSize,
                   .multiprocessors = device.multiProcessorCount,
                   .max_block = device.maxThreadsPerBlock,
                   .max_shared_bytes = static_cast<i64>(device.sharedMemPerBlock)},
        .name = device.name,
        .bus_id = fmt::format("{:04x}:{:02x}:{:02x}", device.pciDomainID, device.pciBusID,
                              device.pciDeviceID),
        .driver_version = fmt::format("HIP {}", version),
        .memory_bytes = static_cast<i64>(device.totalGlobalMem),
        // HIP reports the L2 cache only, and behind it there may be an Infinity Cache this large.
        .last_cache_bytes = std::max<i64>(
            device.l2CacheSize, has_infinity_cache(device.gcnArchName) ? i64{256} << 20 : 0)};
  }

  std::intptr_t enter() override {
    int previous = 0;
    api().get_device(&previous);
    if (previous != device_) api().set_device(device_);
    return previous;
  }

  void leave(std::intptr_t previous) noexcept override {
    if (previous != device_)
      static_cast<void>(api().set_device.unchecked(static_cast<int>(previous)));
  }

  void synchronize() override { api().synchronize(); }

  Handle allocate(size_t bytes) override {
    void* memory = nullptr;
    api().allocate(&memory, bytes);
    return adopt(memory, api().free);
  }

  void upload(void* device, const void* host, size_t bytes) override {
    api().copy(device, host, bytes, hipMemcpyHostToDevice);
  }
  void download(void* host, const void* device, size_t bytes) override {
    api().copy(host, device, bytes, hipMemcpyDeviceToHost);
  }
  void fill(void* device, unsigned char value, size_t bytes) override {
    api().fill(device, value, bytes);
  }

  Handle load_module(const std::string& code) override {
    // HIP may read the image again when a function is first used.
    auto image = std::make_shared<const std::string>(code);
    hipModule_t module = nullptr;
    api().load_module(&module, image->data());
    return {module,
            [image](hipModule_t own) { static_cast<void>(api().unload_module.unchecked(own)); }};
  }

  void* function(void* module, const std::string& name) override {
    hipFunction_t function = nullptr;
    api().function(&function, static_cast<hipModule_t>(module), name.c_str());
    return function;
  }

  void launch(void* function, const Grid& grid, void* stream, void** arguments) override {
    api().launch(static_cast<hipFunction_t>(function), grid.blocks, 1, 1, grid.threads, 1, 1,
                 grid.shared_bytes, stream_of(stream), arguments, nullptr);
  }

  Handle create_stream() override {
    hipStream_t stream = nullptr;
    api().create_stream(&stream, hipStreamNonBlocking);
    return adopt(stream, api().destroy_stream);
  }

  Handle create_event() override {
    hipEvent_t event = nullptr;
    api().create_event(&event);
    return adopt(event, api().destroy_event);
  }

  void record(void* event, void* stream) override {
    api().record(static_cast<hipEvent_t>(event), stream_of(stream));
  }

  float milliseconds_between(void* start, void* stop) override {
    float milliseconds = 0;
    api().elapsed(&milliseconds, static_cast<hipEvent_t>(start), static_cast<hipEvent_t>(stop));
    return milliseconds;
  }

  // Relaxed, since a kernel's first run may load a module.
  void begin_capture(void* stream) override {
    api().begin_capture(stream_of(stream), hipStreamCaptureModeRelaxed);
  }

  Handle end_capture(void* stream) override {
    hipGraph_t graph = nullptr;
    api().end_capture(stream_of(stream), &graph);
    const Handle recording = adopt(graph, api().destroy_graph);
    hipGraphExec_t instance = nullptr;
    api().instantiate(&instance, graph, nullptr, nullptr, 0);
    return adopt(instance, api().destroy_instance);
  }

  void replay(void* graph, void* stream) override {
    api().replay(static_cast<hipGraphExec_t>(graph), stream_of(stream));
  }

 private:
  static bool has_infinity_cache(std::string_view arch) {
    return arch.starts_with("gfx1") || arch.starts_with("gfx94") || arch.starts_with("gfx95");
  }

  int device_;
};

}  // namespace

template <>
std::string describe(hipError_t status) {
  return fmt::format("{}, code {}", api().error_string(status), static_cast<int>(status));
}

SharedLibrary open_hip_library(std::string_view stem) {
  return open_vendor_library(Vendor::rocm, fmt::format("{}.so.{}", stem, HIP_VERSION_MAJOR),
                             fmt::format("install HIP {} and set ROCM_PATH if it is not in "
                                         "/opt/rocm, or build pooltune against the HIP you have",
                                         HIP_VERSION_MAJOR));
}

const Binding& rocm_binding() {
  static constexpr Binding kBinding{
      count_devices,
      [](int device) -> std::unique_ptr<Driver> { return std::make_unique<HipDriver>(device); },
      open_hiprtc};
  return kBinding;
}

}  // namespace pooltune::gpu
