// Stands in for libcuda. The real header checks each function's type.

#include <cuda.h>

#include <bit>
#include <cstring>
#include <map>

#include "tests/emulator/machine.h"

using namespace pooltune::emulator;

namespace {

constexpr Chip kChip{.wave = 32, .max_shared_bytes = 48U << 10U, .max_grid_threads = ~0ULL};
constexpr std::array kStatuses{CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_NO_DEVICE,
                               CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_ILLEGAL_ADDRESS};

bool is_initialised = false;
int primary_context = 0;
thread_local CUcontext current_context = nullptr;

template <class Body>
CUresult on_device(CUdevice device, Body body) {
  if (!is_initialised) return CUDA_ERROR_NOT_INITIALIZED;
  return device == 0 ? serve(kStatuses, body) : CUDA_ERROR_INVALID_DEVICE;
}

template <class Body>
CUresult in_context(Body body) {
  return current_context == nullptr ? CUDA_ERROR_INVALID_CONTEXT : serve(kStatuses, body);
}

void* range(CUdeviceptr address, size_t bytes) {
  return device_range(std::bit_cast<void*>(address), bytes);
}

}  // namespace

CUresult cuGetErrorString(CUresult error, const char** words) {
  *words = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "refused by the emulator";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  return serve(kStatuses, [] {
    require_device();
    is_initialised = true;
  });
}

CUresult cuDriverGetVersion(int* version) {
  return serve(kStatuses, [&] { *version = 0; });
}
CUresult cuDeviceGetCount(int* count) {
  return on_device(0, [&] { *count = 1; });
}
CUresult cuDeviceGet(CUdevice* device, int number) {
  return on_device(number, [&] { *device = number; });
}
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return on_device(device, [&] { std::snprintf(name, size, "%s", kDeviceName); });
}
CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  return on_device(device, [&] { std::snprintf(id, size, "emulated"); });
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return on_device(device, [&] { *bytes = kMemoryBytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  static const std::map<CUdevice_attribute, int> kAttributes{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, kChip.wave},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, kMultiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kMaxBlock},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, kChip.max_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, kCacheBytes}};
  return on_device(device, [&] {
    require(kAttributes.contains(attribute), "this attribute is not emulated");
    *value = kAttributes.at(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return on_device(device, [&] { hand_out(context, &primary_context); });
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  return on_device(0, [&] { *context = current_context; });
}
CUresult cuCtxSetCurrent(CUcontext context) {
  return on_device(0, [&] { current_context = context; });
}
CUresult cuCtxSynchronize() { return in_context(synchronize); }

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return in_context([&] { *address = std::bit_cast<CUdeviceptr>(allocate(bytes)); });
}
CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&] { release(std::bit_cast<void*>(address)); });
}
CUresult cuMemcpyHtoD(CUdeviceptr device, const void* host, size_t bytes) {
  return in_context([&] { std::memcpy(range(device, bytes), host, bytes); });
}
CUresult cuMemcpyDtoH(void* host, CUdeviceptr device, size_t bytes) {
  return in_context([&] { std::memcpy(host, range(device, bytes), bytes); });
}
CUresult cuMemsetD8(CUdeviceptr device, unsigned char value, size_t bytes) {
  return in_context([&] { std::memset(range(device, bytes), value, bytes); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&] { hand_out(module, new LoadedModule(image)); });
}
CUresult cuModuleUnload(CUmodule module) {
  return in_context([&] { delete own<LoadedModule>(module); });
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context([&] { hand_out(function, own<LoadedModule>(module)->function(name)); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** /*extra*/) {
  const Shape shape{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
  return in_context(
      [&] { launch(kChip, *own<Function>(function), shape, own<Stream>(stream), arguments); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context([&] { hand_out(stream, new Stream); });
}
CUresult cuStreamDestroy(CUstream stream) {
  return in_context([&] { delete own<Stream>(stream); });
}
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return in_context([&] { hand_out(event, new Event); });
}
CUresult cuEventDestroy(CUevent event) {
  return in_context([&] { delete own<Event>(event); });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context([&] { record(*own<Event>(event), own<Stream>(stream)); });
}
CUresult cuEventElapsedTime(float* time, CUevent start, CUevent stop) {
  return in_context([&] { *time = milliseconds_between(*own<Event>(start), *own<Event>(stop)); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return in_context([&] { begin_capture(own<Stream>(stream)); });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return in_context([&] { hand_out(graph, new Graph(end_capture(own<Stream>(stream)))); });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return in_context([&] { delete own<Graph>(graph); });
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return in_context([&] { hand_out(instance, new Graph(*own<Graph>(graph))); });
}
CUresult cuGraphExecDestroy(CUgraphExec instance) {
  return in_context([&] { delete own<Graph>(instance); });
}
CUresult cuGraphUpload(CUgraphExec /*instance*/, CUstream /*stream*/) {
  return in_context(require_health);
}
CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  return in_context([&] { replay(*own<Graph>(instance), own<Stream>(stream)); });
}
