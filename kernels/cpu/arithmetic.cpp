#include "kernels/cpu/arithmetic.h"

namespace pooltune::cpu {
namespace {

// Below this, an 8-bit sum is exact in f32, and its quotient cannot be mistaken for a tie.
constexpr i64 kMaxF32IntegerTaps = 1 << 14;

Reduction reduction_of(const WindowProblem& problem) {
  if (problem.op == WindowOp::average) return Reduction::sum;
  if (problem.op == WindowOp::max) {
    return problem.indices == IndexKind::none ? Reduction::max : Reduction::argmax;
  }
  return problem.p == 1 || problem.p == 2 ? Reduction::plain_norm : Reduction::general_norm;
}

bool needs_f64(const WindowProblem& problem, Reduction reduction, i64 chain) {
  if (problem.dtype == DType::f64) return true;
  double window_cells = 1;
  for (const Axis& axis : problem.axes) window_cells *= static_cast<double>(axis.kernel);
  switch (reduction) {
    case Reduction::max:
      return false;
    case Reduction::argmax:
      // Indices are as wide as the lanes.
      return problem.input_plane() >= 1 << 30 ||
             (problem.indices == IndexKind::window && window_cells >= 1 << 30);
    case Reduction::sum:
      if (window_cells > 0x1p63) return true;
      return is_float(problem.dtype) ? chain > kMaxF32Chain
                                     : problem.max_taps() > kMaxF32IntegerTaps;
    default:
      // Powers leave f32's range long before their root does.
      return true;
  }
}

}  // namespace

Arithmetic arithmetic_of(const WindowProblem& problem, Workload workload) {
  const Reduction reduction = reduction_of(problem);
  LaneType lane = needs_f64(problem, reduction, workload.chain) ? LaneType::f64 : LaneType::f32;
  if (workload.takes_bytes && reduction == Reduction::max && !is_float(problem.dtype)) {
    lane = LaneType::byte;
  }
  return {reduction, problem.dtype, lane, problem.index_dtype, problem.rounding, problem.p};
}

}  // namespace pooltune::cpu
