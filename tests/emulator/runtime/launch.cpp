#include "tests/emulator/runtime/launch.h"

#include <vector>

#include "tests/emulator/arguments.h"
#include "tests/emulator/block.h"

bool emulator_launch(const void* kernel, unsigned blocks, unsigned threads, int wave,
                     unsigned long shared_bytes, void** arguments, EmulatorHooks** hooks,
                     void** shared) {
  using namespace pooltune;
  std::vector<std::byte> memory(shared_bytes);
  *shared = memory.data();
  *hooks = &emulator::hooks();
  const emulator::Arguments copied(arguments);
  const auto body = [&] { copied.call(kernel); };
  bool is_sound = blocks > 0;
  for (unsigned block = 0; block < blocks && is_sound; ++block) {
    (*hooks)->block.x = block;
    is_sound =
        emulator::run_block(static_cast<int>(threads), wave, block % 2 == 1, body) == nullptr;
  }
  *shared = nullptr;
  return is_sound;
}
