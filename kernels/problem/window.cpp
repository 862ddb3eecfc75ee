#include "kernels/problem/window.h"

namespace pooltune {

bool WindowProblem::has_empty_window() const {
  return std::any_of(axes.begin(), axes.end(),
                     [](const Axis& axis) { return axis.has_empty_window(); });
}

double WindowProblem::index_range() const {
  if (indices == IndexKind::none) return 0;
  double range = 1;
  for (const Axis& axis : axes) {
    range *= static_cast<double>(indices == IndexKind::window ? axis.kernel : axis.in);
  }
  if (indices == IndexKind::window || indices == IndexKind::plane) return range;
  return range * static_cast<double>(batch) * static_cast<double>(channels);
}

}  // namespace pooltune
