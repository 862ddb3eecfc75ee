#include "tests/emulator/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "kernels/reference/elements.h"
#include "tests/emulator/arguments.h"
#include "tests/emulator/block.h"

namespace pooltune::emulator {
namespace {

std::recursive_mutex mutex;
std::map<const std::byte*, size_t> allocations;
size_t allocated_bytes = 0;
std::string fault;
int captures = 0;
unsigned launches = 0;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void* aligned_bytes(size_t bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, 256, bytes) != 0)
    throw Refusal{Refusal::Kind::no_memory, "out of host memory"};
  return memory;
}

unsigned short encode_half(float value) {
  unsigned short bits = 0;
  reference::store_element(DType::f16, &bits, 0, value);
  return bits;
}

void run_grid(const Chip& chip, const Function& function, const Shape& shape,
              const std::function<void()>& body) {
  if (setting("POOLTUNE_EMULATOR_FAULT") == function.name)
    fault = function.name + " was told to fault";
  while (setting("POOLTUNE_EMULATOR_HANG") == function.name) pause();
  const std::string_view order = setting("POOLTUNE_EMULATOR_ORDER");
  // A fixed pattern of turns could fall into step with a caller's.
  const bool reversed = order.empty() ? random_bits(0, launches++) % 2 == 1 : order == "reverse";
  const std::string_view last = setting("POOLTUNE_EMULATOR_LAST_BLOCKS");
  const unsigned blocks = last.empty()
                              ? shape.grid[0]
                              : std::min<unsigned>(std::stoul(std::string(last)), shape.grid[0]);

  // Of the exact size, so that ASan sees an access past it.
  const std::unique_ptr<void, void (*)(void*)> shared(aligned_bytes(shape.shared_bytes), std::free);
  function.module->set_shared_memory(shared.get());
  hooks().encode_half = encode_half;
  hooks().decode_half = [](unsigned short bits) {
    return static_cast<float>(reference::decode_16_bit(DType::f16, bits));
  };
  for (unsigned i = 0; i < blocks && fault.empty(); ++i) {
    hooks().block.x = shape.grid[0] - (reversed ? i + 1 : blocks - i);
    // Large in every type, so that a read before the write shows.
    std::memset(shared.get(), 0x7a, shape.shared_bytes);
    if (const char* broken =
            run_block(static_cast<int>(shape.block[0]), chip.wave, reversed, body)) {
      fault = function.name + ": " + broken;
    }
  }
}

}  // namespace

void require_device() {
  if (!setting("POOLTUNE_EMULATOR_NO_DEVICE").empty())
    throw Refusal{Refusal::Kind::no_device, "told to find no device"};
}

void require_health() {
  const std::scoped_lock lock(mutex);
  if (!fault.empty()) throw Refusal{Refusal::Kind::fault, fault};
}

void synchronize() {
  require_health();
  require(captures == 0, "the device cannot be waited for while a stream is captured");
}

void* allocate(size_t bytes) {
  const std::scoped_lock lock(mutex);
  require_health();
  require(bytes > 0, "an allocation needs a size");
  if (bytes > kMemoryBytes - allocated_bytes)
    throw Refusal{Refusal::Kind::no_memory, "out of device memory"};
  void* memory = aligned_bytes(bytes);
  allocations[static_cast<std::byte*>(memory)] = bytes;
  allocated_bytes += bytes;
  return memory;
}

void release(void* memory) {
  const std::scoped_lock lock(mutex);
  const auto allocation = allocations.extract(static_cast<std::byte*>(memory));
  require(!allocation.empty(), "this memory was not allocated");
  allocated_bytes -= allocation.mapped();
  std::free(memory);
}

void* device_range(const void* device, size_t bytes) {
  const std::scoped_lock lock(mutex);
  require_health();
  const auto* first = static_cast<const std::byte*>(device);
  const auto after = allocations.upper_bound(first);
  require(after != allocations.begin() &&
              first + bytes <= std::prev(after)->first + std::prev(after)->second,
          "the range is not within one allocation");
  return const_cast<void*>(device);
}

void enqueue(Stream* stream, std::function<void()> work) {
  const std::scoped_lock lock(mutex);
  require_health();
  if (stream != nullptr && stream->capture) return stream->capture->push_back(std::move(work));
  require(captures == 0, "work was enqueued beside the stream that is captured");
  work();
}

void launch(const Chip& chip, const Function& function, const Shape& shape, Stream* stream,
            void** arguments) {
  const auto& [grid, block, shared_bytes] = shape;
  require(grid[1] == 1 && grid[2] == 1 && block[1] == 1 && block[2] == 1,
          "only one dimension is emulated");
  require(grid[0] >= 1 && grid[0] < 1U << 31U, "a grid has from 1 to 2^31 − 1 blocks");
  require(1ULL * grid[0] * block[0] <= chip.max_grid_threads, "the grid has too many threads");
  require(block[0] >= 1 && block[0] <= kMaxBlock, "a block has from 1 to 1024 threads");
  require(static_cast<int>(block[0]) <= function.module->block(),
          "the block exceeds the launch bounds");
  require(shared_bytes <= chip.max_shared_bytes, "the block has too much shared memory");

  const Arguments copied(arguments);
  for (const void* pointer : copied.pointers) {
    if (pointer != nullptr) device_range(pointer, 0);
  }
  enqueue(stream, [=, entry = function.entry] {
    run_grid(chip, function, shape, [&] { copied.call(entry); });
  });
}

void record(Event& event, Stream* stream) {
  enqueue(stream, [&event] { event.time = std::chrono::steady_clock::now(); });
}

float milliseconds_between(const Event& start, const Event& stop) {
  require_health();
  if (!start.time || !stop.time) throw Refusal{Refusal::Kind::invalid, "an event was not recorded"};
  return std::chrono::duration<float, std::milli>(*stop.time - *start.time).count();
}

void begin_capture(Stream* stream) {
  require(stream != nullptr && !stream->capture,
          "only an idle stream of the caller's can be captured");
  stream->capture.emplace();
  ++captures;
}

Graph end_capture(Stream* stream) {
  if (stream == nullptr || !stream->capture)
    throw Refusal{Refusal::Kind::invalid, "the stream is not captured"};
  Graph graph = std::move(*stream->capture);
  stream->capture.reset();
  --captures;
  return graph;
}

void replay(const Graph& graph, Stream* stream) {
  for (const auto& work : graph) enqueue(stream, work);
}

}  // namespace pooltune::emulator
