#include "kernels/cpu/nan_watch.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "kernels/base/float_state.h"

namespace pooltune::cpu {
namespace {

#if defined(__x86_64__)

// <cfenv> would also save and load the x87 state, at ten times the cost.
bool is_raised() { return (_mm_getcsr() & _MM_EXCEPT_INVALID) != 0; }

void set_raised(bool raised) {
  if (raised != is_raised()) _mm_setcsr(_mm_getcsr() ^ _MM_EXCEPT_INVALID);
}

#else

bool is_raised() { return false; }
void set_raised(bool /*raised*/) {}

#endif

}  // namespace

NanWatch::NanWatch() : was_raised_(is_raised()) {
  if (was_raised_) set_raised(false);
}

NanWatch::~NanWatch() { set_raised(was_raised_); }

bool NanWatch::fired() const { return !kExists || !keeps_float_flags() || is_raised(); }

}  // namespace pooltune::cpu
