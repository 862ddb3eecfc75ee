#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "tests/emulator/compilation.h"
#include "tests/emulator/refusal.h"

// What the stand-ins for both vendors' drivers share. Work is done as soon as it is enqueued.
// Everything throws Refusal where a real driver would give an error. docs/gpu.md lists the
// environment variables that steer it.
namespace pooltune::emulator {

inline constexpr const char* kDeviceName = "EMULATED GPU on the CPU";
inline constexpr int kMultiprocessors = 2;
inline constexpr int kMaxBlock = 1024;
inline constexpr int kCacheBytes = 64 << 10;
inline constexpr size_t kMemoryBytes = size_t{8} << 30U;

struct Chip {
  int wave;
  unsigned max_shared_bytes;
  unsigned long long max_grid_threads;
};

struct Function {
  const Module* module;
  Module::Entry entry;
  std::string name;
};

struct LoadedModule {
  Module module;
  std::list<Function> functions;

  explicit LoadedModule(const void* image) : module(image) {}
  Function* function(const char* name) {
    return &functions.emplace_back(Function{&module, module.entry(name), name});
  }
};

using Graph = std::vector<std::function<void()>>;

struct Stream {
  std::optional<Graph> capture;
};

struct Event {
  std::optional<std::chrono::steady_clock::time_point> time;
};

struct Shape {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
};

void require_device();
// After a fault every call fails, until the process ends.
void require_health();
void synchronize();

void* allocate(size_t bytes);
void release(void* memory);
// Gives `device` back if it begins so many bytes of one allocation.
void* device_range(const void* device, size_t bytes);

// A null stream is the default one.
void enqueue(Stream* stream, std::function<void()> work);
void launch(const Chip& chip, const Function& function, const Shape& shape, Stream* stream,
            void** arguments);

void record(Event& event, Stream* stream);
float milliseconds_between(const Event& start, const Event& stop);

void begin_capture(Stream* stream);
Graph end_capture(Stream* stream);
void replay(const Graph& graph, Stream* stream);

// Vendors' handles point at types that are never defined.
template <class Own, class Vendors>
Own* own(Vendors* handle) {
  return reinterpret_cast<Own*>(handle);
}

template <class Vendors, class Own>
void hand_out(Vendors** handle, Own* object) {
  *handle = reinterpret_cast<Vendors*>(object);
}

}  // namespace pooltune::emulator
