#include "tests/emulator/block.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

namespace pooltune::emulator {
namespace {

constexpr int kMaxThreads = 1024;
// Unoptimised code under ASan has large frames. Pages that are not touched cost nothing.
constexpr size_t kStackBytes = size_t{512} << 10U;
constexpr size_t kGuardBytes = size_t{64} << 10U;

// The compiler's own jumps make no system call, unlike swapcontext, and no sanitizer sees them.
using Context = std::array<void*, 5>;

[[gnu::noinline]] void jump(Context& to) { __builtin_longjmp(to.data(), 1); }

[[gnu::noinline]] void switch_context(Context& from, Context& to) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

enum class Status { finished, at_barrier, at_shuffle };

struct Fiber {
  Context context{};
  bool exists = false;
  Status status = Status::finished;
  unsigned offered = 0;
  unsigned received = 0;
  int mask = 0;
};

std::array<Fiber, kMaxThreads> fibers;
Context scheduler;
const std::function<void()>* current_body = nullptr;

Fiber& current() { return fibers[hooks().thread.x]; }

void suspend(Status status) {
  current().status = status;
  switch_context(current().context, scheduler);
}

void fiber_main() {
  for (;;) {
    (*current_body)();
    suspend(Status::finished);
  }
}

[[gnu::noinline]] void start_on_new_stack() {
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  static ucontext_t context;
  if (stack == MAP_FAILED || mprotect(stack, kGuardBytes, PROT_NONE) != 0 ||
      getcontext(&context) != 0)
    std::abort();
  context.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes};
  makecontext(&context, fiber_main, 0);
  setcontext(&context);
}

[[gnu::noinline]] void resume(Fiber& fiber) {
  hooks().thread.x = &fiber - fibers.data();
  if (fiber.exists) return switch_context(scheduler, fiber.context);
  fiber.exists = true;
  if (__builtin_setjmp(scheduler.data()) == 0) start_on_new_stack();
}

unsigned shuffle_xor(unsigned word, int mask) {
  current().offered = word;
  current().mask = mask;
  suspend(Status::at_shuffle);
  return current().received;
}

size_t count(std::span<const Fiber> some, Status status) {
  return std::ranges::count(some, status, &Fiber::status);
}

const char* run_wave(std::span<Fiber> lanes, bool reversed) {
  for (;;) {
    for (size_t i = 0; i < lanes.size(); ++i) resume(lanes[reversed ? lanes.size() - 1 - i : i]);
    const size_t shuffling = count(lanes, Status::at_shuffle);
    if (shuffling == 0) return nullptr;
    if (shuffling < lanes.size()) return "only a part of a wave reached a shuffle";
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      const size_t partner = lane ^ static_cast<size_t>(lanes[lane].mask);
      if (partner >= lanes.size()) return "a shuffle reached outside its wave";
      lanes[lane].received = lanes[partner].offered;
    }
  }
}

}  // namespace

EmulatorHooks& hooks() {
  static EmulatorHooks all{.barrier = [] { suspend(Status::at_barrier); },
                           .shuffle_xor = shuffle_xor};
  return all;
}

const char* run_block(int threads, int wave, bool reversed, const std::function<void()>& body) {
  current_body = &body;
  const std::span<Fiber> block(fibers.data(), threads);
  // A block that broke a rule left its fibers in mid-kernel.
  for (Fiber& fiber : block) fiber.exists = fiber.exists && fiber.status == Status::finished;
  const int waves = (threads + wave - 1) / wave;
  for (;;) {
    for (int i = 0; i < waves; ++i) {
      const int first = (reversed ? waves - 1 - i : i) * wave;
      if (const char* broken =
              run_wave(block.subspan(first, std::min(wave, threads - first)), reversed))
        return broken;
    }
    const size_t waiting = count(block, Status::at_barrier);
    if (waiting == 0) return nullptr;
    if (waiting < block.size()) return "only a part of a block reached a barrier";
  }
}

}  // namespace pooltune::emulator
