#pragma once

#include <cmath>

#include "kernels/reference/reference.h"

namespace pooltune::reference {

// Σ terms ÷ divisor. `for_each_term(add)` calls `add(term)` for each, and may be called twice.
template <class Terms>
Result quotient_of_sum(const Terms& for_each_term, double divisor, double scale = 1) {
  Result sum;
  // Neumaier's compensation, so that the reference's own error is far below f64's tolerance.
  double lost = 0;
  for_each_term([&](double term) {
    term *= scale;
    const double next = sum.value + term;
    lost +=
        std::abs(sum.value) >= std::abs(term) ? sum.value - next + term : term - next + sum.value;
    sum.value = next;
    sum.magnitude += std::abs(term);
    ++sum.terms;
  });
  // The sum may have left f64's range, though the quotient does not.
  if (std::isinf(sum.magnitude) && scale == 1)
    return quotient_of_sum(for_each_term, divisor, 0x1p-64);
  if (std::isfinite(lost)) sum.value += lost;
  sum.value = sum.value / divisor / scale;
  sum.magnitude = std::min(sum.magnitude / divisor / scale, std::numeric_limits<double>::max());
  return sum;
}

}  // namespace pooltune::reference
