// Stands in for libamdhip64, with one device of each wave size. The real header checks each
// function's type.

#include <hip/hip_runtime_api.h>

#include <cstring>

#include "tests/emulator/machine.h"

using namespace pooltune::emulator;

namespace {

constexpr std::array kArchitectures{"gfx90a:sramecc+:xnack-", "gfx1030"};
constexpr std::array kChips{
    Chip{.wave = 64, .max_shared_bytes = 64U << 10U, .max_grid_threads = ~0U},
    Chip{.wave = 32, .max_shared_bytes = 64U << 10U, .max_grid_threads = ~0U}};
constexpr std::array kStatuses{hipErrorInvalidValue, hipErrorNoDevice, hipErrorOutOfMemory,
                               hipErrorIllegalAddress};

thread_local int current_device = 0;

template <class Body>
hipError_t answer(Body body) {
  return serve(kStatuses, body);
}

template <class Body>
hipError_t on_device(int device, Body body) {
  return device >= 0 && device < std::ssize(kChips) ? answer(body) : hipErrorInvalidDevice;
}

}  // namespace

const char* hipGetErrorString(hipError_t error) {
  return error == hipErrorOutOfMemory ? "out of memory" : "refused by the emulator";
}

hipError_t hipRuntimeGetVersion(int* version) {
  return answer([&] { *version = 0; });
}

hipError_t hipGetDeviceCount(int* count) {
  return answer([&] {
    require_device();
    *count = kChips.size();
  });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return on_device(device, [&] {
    *properties = {};
    std::snprintf(properties->name, sizeof(properties->name), "%s", kDeviceName);
    std::snprintf(properties->gcnArchName, sizeof(properties->gcnArchName), "%s",
                  kArchitectures[device]);
    properties->warpSize = kChips[device].wave;
    properties->multiProcessorCount = kMultiprocessors;
    properties->maxThreadsPerBlock = kMaxBlock;
    properties->sharedMemPerBlock = kChips[device].max_shared_bytes;
    properties->totalGlobalMem = kMemoryBytes;
    properties->l2CacheSize = kCacheBytes;
    properties->pciDomainID = 0xffff;
    properties->pciDeviceID = device;
  });
}

hipError_t hipGetDevice(int* device) {
  return on_device(0, [&] { *device = current_device; });
}
hipError_t hipSetDevice(int device) {
  return on_device(device, [&] { current_device = device; });
}
hipError_t hipDeviceSynchronize() { return answer(synchronize); }

hipError_t hipMalloc(void** memory, size_t bytes) {
  return answer([&] { *memory = allocate(bytes); });
}
hipError_t hipFree(void* memory) {
  return answer([&] { release(memory); });
}
hipError_t hipMemset(void* device, int value, size_t bytes) {
  return answer([&] { std::memset(device_range(device, bytes), value, bytes); });
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return answer([&] {
    device_range(kind == hipMemcpyHostToDevice ? to : from, bytes);
    std::memcpy(to, from, bytes);
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return answer([&] { hand_out(module, new LoadedModule(image)); });
}
hipError_t hipModuleUnload(hipModule_t module) {
  return answer([&] { delete own<LoadedModule>(module); });
}
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return answer([&] { hand_out(function, own<LoadedModule>(module)->function(name)); });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void** arguments, void** /*extra*/) {
  const Shape shape{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
  return answer([&] {
    launch(kChips[current_device], *own<Function>(function), shape, own<Stream>(stream), arguments);
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) {
  return answer([&] { hand_out(stream, new Stream); });
}
hipError_t hipStreamDestroy(hipStream_t stream) {
  return answer([&] { delete own<Stream>(stream); });
}
hipError_t hipEventCreate(hipEvent_t* event) {
  return answer([&] { hand_out(event, new Event); });
}
hipError_t hipEventDestroy(hipEvent_t event) {
  return answer([&] { delete own<Event>(event); });
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return answer([&] { record(*own<Event>(event), own<Stream>(stream)); });
}
hipError_t hipEventElapsedTime(float* time, hipEvent_t start, hipEvent_t stop) {
  return answer([&] { *time = milliseconds_between(*own<Event>(start), *own<Event>(stop)); });
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return answer([&] { begin_capture(own<Stream>(stream)); });
}
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return answer([&] { hand_out(graph, new Graph(end_capture(own<Stream>(stream)))); });
}
hipError_t hipGraphDestroy(hipGraph_t graph) {
  return answer([&] { delete own<Graph>(graph); });
}
hipError_t hipGraphInstantiate(hipGraphExec_t* instance, hipGraph_t graph,
                               hipGraphNode_t* /*faulty*/, char* /*log*/, size_t /*log_size*/) {
  return answer([&] { hand_out(instance, new Graph(*own<Graph>(graph))); });
}
hipError_t hipGraphExecDestroy(hipGraphExec_t instance) {
  return answer([&] { delete own<Graph>(instance); });
}
hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
  return answer([&] { replay(*own<Graph>(instance), own<Stream>(stream)); });
}
