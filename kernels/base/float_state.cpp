#include "kernels/base/float_state.h"

#include <limits>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace pooltune {

#if defined(__x86_64__)

// Writing the register takes far longer than reading it, so flags that we never look at stay set.
KernelFloatState::KernelFloatState() : saved_(_mm_getcsr()) {
  const unsigned wanted = _MM_MASK_MASK | (saved_ & (_MM_EXCEPT_INEXACT | _MM_EXCEPT_DENORM));
  if (wanted != saved_) _mm_setcsr(wanted);
}

KernelFloatState::~KernelFloatState() {
  if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
}

RangeFlags KernelFloatState::raised() {
  const unsigned state = keeps_float_flags() ? _mm_getcsr() : _MM_EXCEPT_MASK;
  return {(state & _MM_EXCEPT_OVERFLOW) != 0, (state & _MM_EXCEPT_UNDERFLOW) != 0};
}

void KernelFloatState::raise(RangeFlags flags) {
  _mm_setcsr(_mm_getcsr() | (flags.overflow ? _MM_EXCEPT_OVERFLOW : 0) |
             (flags.underflow ? _MM_EXCEPT_UNDERFLOW : 0));
}

#else

KernelFloatState::KernelFloatState() {
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}

KernelFloatState::~KernelFloatState() { std::fesetenv(&saved_); }

RangeFlags KernelFloatState::raised() {
  const int state = keeps_float_flags() ? std::fetestexcept(FE_ALL_EXCEPT) : FE_ALL_EXCEPT;
  return {(state & FE_OVERFLOW) != 0, (state & FE_UNDERFLOW) != 0};
}

void KernelFloatState::raise(RangeFlags flags) {
  std::feraiseexcept((flags.overflow ? FE_OVERFLOW : 0) | (flags.underflow ? FE_UNDERFLOW : 0));
}

#endif

bool keeps_float_flags() {
  static const bool kKeeps = [] {
    const DefaultFloatState state;
    volatile float value = std::numeric_limits<float>::max();
    value = value * 2;
    return std::fetestexcept(FE_OVERFLOW) != 0;
  }();
  return kKeeps;
}

}  // namespace pooltune
