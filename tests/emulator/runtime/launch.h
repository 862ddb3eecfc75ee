#pragma once

#include "../hooks.h"

// Runs a kernel of exported source. `hooks` and `shared` are that source's own two variables. Gives
// whether its threads kept the rules.
extern "C" bool emulator_launch(const void* kernel, unsigned blocks, unsigned threads, int wave,
                                unsigned long shared_bytes, void** arguments, EmulatorHooks** hooks,
                                void** shared);
