#pragma once

#include <cfenv>

namespace pooltune {

// The exceptions that a thread's arithmetic has raised, as far as we look at them.
struct RangeFlags {
  bool overflow = false;
  bool underflow = false;
};

// While it lives, the thread's vector arithmetic rounds to nearest, keeps subnormal numbers and
// never traps, and starts with no range flags. The state that it found is then put back, flags
// included. It is cheap enough for every call of a kernel.
class KernelFloatState {
 public:
  KernelFloatState();
  ~KernelFloatState();
  KernelFloatState(const KernelFloatState&) = delete;
  KernelFloatState& operator=(const KernelFloatState&) = delete;

  // Under an emulator that does not keep flags, such as Valgrind, all count as raised.
  static RangeFlags raised();
  static void raise(RangeFlags flags);

 private:
#if defined(__x86_64__)
  unsigned saved_;
#else
  std::fenv_t saved_{};
#endif
};

// The same for any code, the C library's included, at ten times the cost.
class DefaultFloatState {
 public:
  DefaultFloatState() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatState() { std::fesetenv(&saved_); }
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;

 private:
  std::fenv_t saved_{};
};

// Whether this machine keeps the exception flags at all.
bool keeps_float_flags();

}  // namespace pooltune
