// The binding to NVIDIA's driver API.

#include <cuda.h>

#include <array>
#include <bit>
#include <mutex>

#include "kernels/cuda/libraries.h"

namespace pooltune::gpu {

template <>
std::string describe(CUresult status);

namespace {

struct Api {
  SharedLibrary library = open_vendor_library(
      Vendor::cuda, "libcuda.so.1", "install NVIDIA's driver, or give the container access to it");
  POOLTUNE_CHECKED(error_string, cuGetErrorString);
  POOLTUNE_CHECKED(init, cuInit);
  POOLTUNE_CHECKED(version, cuDriverGetVersion);
  POOLTUNE_CHECKED(count_devices, cuDeviceGetCount);
  POOLTUNE_CHECKED(device, cuDeviceGet);
  POOLTUNE_CHECKED(name, cuDeviceGetName);
  POOLTUNE_CHECKED(bus_id, cuDeviceGetPCIBusId);
  POOLTUNE_CHECKED(attribute, cuDeviceGetAttribute);
  POOLTUNE_CHECKED(total_memory, cuDeviceTotalMem);
  POOLTUNE_CHECKED(retain_context, cuDevicePrimaryCtxRetain);
  POOLTUNE_CHECKED(get_context, cuCtxGetCurrent);
  POOLTUNE_CHECKED(set_context, cuCtxSetCurrent);
  POOLTUNE_CHECKED(synchronize, cuCtxSynchronize);
  POOLTUNE_CHECKED(allocate, cuMemAlloc);
  POOLTUNE_CHECKED(free, cuMemFree);
  POOLTUNE_CHECKED(upload, cuMemcpyHtoD);
  POOLTUNE_CHECKED(download, cuMemcpyDtoH);
  POOLTUNE_CHECKED(fill, cuMemsetD8);
  POOLTUNE_CHECKED(load_module, cuModuleLoadData);
  POOLTUNE_CHECKED(unload_module, cuModuleUnload);
  POOLTUNE_CHECKED(function, cuModuleGetFunction);
  POOLTUNE_CHECKED(launch, cuLaunchKernel);
  POOLTUNE_CHECKED(create_stream, cuStreamCreate);
  POOLTUNE_CHECKED(destroy_stream, cuStreamDestroy);
  POOLTUNE_CHECKED(create_event, cuEventCreate);
  POOLTUNE_CHECKED(destroy_event, cuEventDestroy);
  POOLTUNE_CHECKED(record, cuEventRecord);
  POOLTUNE_CHECKED(elapsed, cuEventElapsedTime);
  POOLTUNE_CHECKED(begin_capture, cuStreamBeginCapture);
  POOLTUNE_CHECKED(end_capture, cuStreamEndCapture);
  POOLTUNE_CHECKED(destroy_graph, cuGraphDestroy);
  POOLTUNE_CHECKED(instantiate, cuGraphInstantiateWithFlags);
  POOLTUNE_CHECKED(destroy_instance, cuGraphExecDestroy);
  POOLTUNE_CHECKED(upload_graph, cuGraphUpload);
  POOLTUNE_CHECKED(replay, cuGraphLaunch);
};

const Api& api() {
  static const Api kApi;
  return kApi;
}

CUdeviceptr address_of(const void* device) { return reinterpret_cast<CUdeviceptr>(device); }
CUstream stream_of(void* stream) { return static_cast<CUstream>(stream); }

int count_devices() {
  const CUresult status = api().init.unchecked(0);
  int devices = 0;
  if (status == CUDA_SUCCESS) api().count_devices(&devices);
  if (devices > 0) return devices;
  throw MachineError(
      "NVIDIA's driver finds no device ({}); check nvidia-smi and CUDA_VISIBLE_DEVICES",
      describe(status));
}

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int number) { api().device(&device_, number); }

  DeviceProperties properties() const override {
    std::array<char, 256> name{};
    std::array<char, 32> bus_id{};
    size_t memory = 0;
    int version = 0;
    api().name(name.data(), name.size(), device_);
    api().bus_id(bus_id.data(), bus_id.size(), device_);
    api().total_memory(&memory, device_);
    api().version(&version);
    return {
        .target = {.vendor = Vendor::cuda,
                   .arch = fmt::format("sm_{}{}",
                                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
                   .wave = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
                   .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                   .max_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                   .max_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)},
        .name = name.data(),
        .bus_id = bus_id.data(),
        .driver_version = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
        .memory_bytes = static_cast<i64>(memory),
        .last_cache_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)};
  }

  // The primary context is the one that cuDNN and frameworks use. It is kept until the process
  // ends, since handles may outlive the driver.
  std::intptr_t enter() override {
    std::call_once(retained_, [&] { api().retain_context(&context_, device_); });
    CUcontext previous = nullptr;
    api().get_context(&previous);
    if (previous != context_) api().set_context(context_);
    return reinterpret_cast<std::intptr_t>(previous);
  }

  void leave(std::intptr_t previous) noexcept override {
    auto* context = reinterpret_cast<CUcontext>(previous);
    if (context != context_) api().set_context.unchecked(context);
  }

  void synchronize() override { api().synchronize(); }

  Handle allocate(size_t bytes) override {
    CUdeviceptr address = 0;
    api().allocate(&address, bytes);
    return {std::bit_cast<void*>(address),
            [](void* own) { api().free.unchecked(address_of(own)); }};
  }

  void upload(void* device, const void* host, size_t bytes) override {
    api().upload(address_of(device), host, bytes);
  }
  void download(void* host, const void* device, size_t bytes) override {
    api().download(host, address_of(device), bytes);
  }
  void fill(void* device, unsigned char value, size_t bytes) override {
    api().fill(address_of(device), value, bytes);
  }

  Handle load_module(const std::string& code) override {
    CUmodule module = nullptr;
    api().load_module(&module, code.data());
    return adopt(module, api().unload_module);
  }

  void* function(void* module, const std::string& name) override {
    CUfunction function = nullptr;
    api().function(&function, static_cast<CUmodule>(module), name.c_str());
    return function;
  }

  void launch(void* function, const Grid& grid, void* stream, void** arguments) override {
    api().launch(static_cast<CUfunction>(function), grid.blocks, 1, 1, grid.threads, 1, 1,
                 grid.shared_bytes, stream_of(stream), arguments, nullptr);
  }

  Handle create_stream() override {
    CUstream stream = nullptr;
    api().create_stream(&stream, CU_STREAM_NON_BLOCKING);
    return adopt(stream, api().destroy_stream);
  }

  Handle create_event() override {
    CUevent event = nullptr;
    api().create_event(&event, CU_EVENT_DEFAULT);
    return adopt(event, api().destroy_event);
  }

  void record(void* event, void* stream) override {
    api().record(static_cast<CUevent>(event), stream_of(stream));
  }

  float milliseconds_between(void* start, void* stop) override {
    float milliseconds = 0;
    api().elapsed(&milliseconds, static_cast<CUevent>(start), static_cast<CUevent>(stop));
    return milliseconds;
  }

  // Relaxed, since a kernel's first run may load a module.
  void begin_capture(void* stream) override {
    api().begin_capture(stream_of(stream), CU_STREAM_CAPTURE_MODE_RELAXED);
  }

  Handle end_capture(void* stream) override {
    CUgraph graph = nullptr;
    api().end_capture(stream_of(stream), &graph);
    const Handle recording = adopt(graph, api().destroy_graph);
    CUgraphExec instance = nullptr;
    api().instantiate(&instance, graph, 0);
    Handle handle = adopt(instance, api().destroy_instance);
    // Otherwise the replay, which is timed, would do this.
    api().upload_graph(instance, stream_of(stream));
    return handle;
  }

  void replay(void* graph, void* stream) override {
    api().replay(static_cast<CUgraphExec>(graph), stream_of(stream));
  }

#ifdef POOLTUNE_HAS_CUDNN
  std::vector<Family> baselines() override { return {cudnn_family(*this)}; }
#endif

 private:
  int attribute(CUdevice_attribute which) const {
    int value = 0;
    api().attribute(&value, which, device_);
    return value;
  }

  CUdevice device_ = 0;
  std::once_flag retained_;
  CUcontext context_ = nullptr;
};

}  // namespace

template <>
std::string describe(CUresult status) {
  const char* words = nullptr;
  api().error_string.unchecked(status, &words);
  return fmt::format("{}, code {}", words == nullptr ? "unknown error" : words,
                     static_cast<int>(status));
}

const Binding& cuda_binding() {
  static constexpr Binding kBinding{
      count_devices,
      [](int device) -> std::unique_ptr<Driver> { return std::make_unique<CudaDriver>(device); },
      open_nvrtc};
  return kBinding;
}

}  // namespace pooltune::gpu
