#include "tests/emulator/runtime/launch.h"

#include <vector>

#include "tests/emulator/block.h"
#include "tests/emulator/compilation.h"

bool emulator_launch(const void* kernel, unsigned blocks, unsigned threads, int wave,
                     unsigned long shared_bytes, void** arguments, EmulatorHooks** hooks,
                     void** shared) {
  using namespace pooltune;
  std::vector<std::byte> memory(shared_bytes);
  *shared = memory.data();
  *hooks = &emulator::hooks();
  const auto pointer = [&](int index) { return *static_cast<void**>(arguments[index]); };
  const auto number = [&](int index) { return *static_cast<long long*>(arguments[index]); };
  const auto entry = reinterpret_cast<emulator::Module::Entry>(const_cast<void*>(kernel));
  const auto body = [&] {
    entry(pointer(0), pointer(1), pointer(2), pointer(3), pointer(4), number(5), number(6),
          number(7));
  };
  bool is_sound = blocks > 0;
  for (unsigned block = 0; block < blocks && is_sound; ++block) {
    (*hooks)->block.x = block;
    is_sound =
        emulator::run_block(static_cast<int>(threads), wave, block % 2 == 1, body) == nullptr;
  }
  *shared = nullptr;
  return is_sound;
}
