#include "kernels/cpu/nan_watch.h"

#include <limits>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace pooltune::cpu {
namespace {

#if defined(__x86_64__)

// <cfenv> would also save and load the x87 state, at ten times the cost.
bool is_raised() { return (_mm_getcsr() & _MM_EXCEPT_INVALID) != 0; }

void set_raised(bool raised) {
  if (raised != is_raised()) _mm_setcsr(_mm_getcsr() ^ _MM_EXCEPT_INVALID);
}

bool flag_is_kept() {
  const unsigned saved = _mm_getcsr();
  _mm_setcsr((saved | _MM_MASK_INVALID) & ~_MM_EXCEPT_INVALID);
  __m128 value = _mm_set1_ps(std::numeric_limits<float>::quiet_NaN());
  asm volatile("maxps %0, %0" : "+x"(value));
  const bool raised = is_raised();
  _mm_setcsr(saved);
  return raised;
}

#else

bool is_raised() { return false; }
void set_raised(bool /*raised*/) {}
bool flag_is_kept() { return false; }

#endif

}  // namespace

NanWatch::NanWatch() : was_raised_(is_raised()) {
  if (was_raised_) set_raised(false);
}

NanWatch::~NanWatch() { set_raised(was_raised_); }

bool NanWatch::fired() const {
  static const bool kIsKept = flag_is_kept();
  return !kIsKept || is_raised();
}

}  // namespace pooltune::cpu
