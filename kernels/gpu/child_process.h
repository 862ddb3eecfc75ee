#pragma once

#include <functional>

namespace pooltune::gpu {

// Runs `task(0)` to `task(count − 1)` side by side, each in a silent copy of this process, so that
// a compiler can neither crash the caller nor get in another's way. Gives how many returned.
int run_in_children(int count, const std::function<void(int)>& task);

}  // namespace pooltune::gpu
