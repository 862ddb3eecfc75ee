#pragma once

#include "kernels/cpu/cpu_backend.h"
#include "tuner/config/config.h"
#include "tuner/config/json.h"

namespace pooltune::testing {

// The CPU, with its best SIMD target.
inline Backend& host() {
  static const auto kBackend = cpu::open_backend(cpu::supported_targets().front());
  return *kBackend;
}

inline Problem problem_of(const char* config) { return read_problem(parse_json(config)); }

}  // namespace pooltune::testing
