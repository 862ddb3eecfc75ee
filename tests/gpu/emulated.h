#pragma once

#include <gtest/gtest.h>

#include "kernels/gpu/gpu_backend.h"
#include "kernels/schedule/catalog.h"

namespace pooltune::testing {

// Every emulated device of the vendors that this build has: waves of 32 and, with ROCm, of 64.
std::span<const std::unique_ptr<gpu::GpuBackend>> emulated_devices();
gpu::GpuBackend& emulated_device();

// Sets an environment variable while it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { unsetenv(name_); }

 private:
  const char* name_;
};

// Checks a kernel on every dataset, with the waves in both orders. Gives what it got wrong, or "".
std::string fault_of(Backend& backend, const Problem& problem, const Kernel& kernel,
                     Purpose purpose = Purpose::candidate);
// `schedule` may leave parameters out.
std::unique_ptr<Kernel> prepare(Backend& backend, const Problem& problem,
                                std::string_view schedule);

}  // namespace pooltune::testing
