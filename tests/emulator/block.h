#pragma once

#include <functional>

#include "tests/emulator/hooks.h"

namespace pooltune::emulator {

// The barrier, shuffle and thread number in it are those of the block that is running.
EmulatorHooks& hooks();

// Runs `body` once per thread, each on a fiber. A wave runs alone up to its next barrier, so that
// without a barrier some wave sees too little or too much of another's work; which one depends on
// `reversed`. Gives the rule that the threads broke, or null. One block runs at a time.
const char* run_block(int threads, int wave, bool reversed, const std::function<void()>& body);

}  // namespace pooltune::emulator
