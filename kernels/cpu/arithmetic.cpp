#include "kernels/cpu/arithmetic.h"

namespace pooltune::cpu {
namespace {

// Below this, an 8-bit sum is exact in f32, and its quotient cannot be mistaken for a tie.
constexpr i64 kMaxF32IntegerTaps = 1 << 14;

// Up to these, an 8-bit sum and its divisor fit 15 bits.
constexpr i64 kMaxWordTaps = 128;
constexpr double kMaxWordDivisor = 32767;

double window_cells(const WindowProblem& problem) {
  double cells = 1;
  for (const Axis& axis : problem.axes) cells *= static_cast<double>(axis.kernel);
  return cells;
}

Reduction reduction_of(const WindowProblem& problem) {
  if (problem.op == WindowOp::average) return Reduction::sum;
  if (problem.op == WindowOp::max) {
    return problem.indices == IndexKind::none ? Reduction::max : Reduction::argmax;
  }
  return problem.p == 1 || problem.p == 2 ? Reduction::plain_norm : Reduction::general_norm;
}

bool needs_f64(const WindowProblem& problem, Reduction reduction, i64 chain) {
  if (problem.dtype == DType::f64) return true;
  switch (reduction) {
    case Reduction::max:
      return false;
    case Reduction::argmax:
      // Indices are as wide as the lanes.
      return problem.input_plane() >= 1 << 30 ||
             (problem.indices == IndexKind::window && window_cells(problem) >= 1 << 30);
    case Reduction::sum:
      if (window_cells(problem) > 0x1p63) return true;
      return is_float(problem.dtype) ? chain > kMaxF32Chain
                                     : problem.max_taps() > kMaxF32IntegerTaps;
    default:
      // Powers leave f32's range long before their root does.
      return true;
  }
}

void pack(Arithmetic& arithmetic, const WindowProblem& problem, Packing packing) {
  const bool is_byte = size_of(problem.dtype) == 1;
  if (packing == Packing::none || arithmetic.lane != LaneType::f32 || problem.dtype == DType::f32)
    return;
  if (arithmetic.reduction == Reduction::max) {
    arithmetic.lane = is_byte && packing != Packing::words ? LaneType::i8 : LaneType::i16;
  }
  if (arithmetic.reduction != Reduction::sum || packing < Packing::pairs) return;
  if (problem.dtype == DType::bf16) arithmetic.per_lane = 2;
  if (is_byte && problem.max_taps() <= kMaxWordTaps &&
      std::max(window_cells(problem), static_cast<double>(problem.divisor)) <= kMaxWordDivisor) {
    arithmetic.lane = LaneType::i16;
    arithmetic.per_lane = 2;
  } else if (is_byte && packing == Packing::batched) {
    arithmetic.per_lane = 4;
  }
}

}  // namespace

Arithmetic arithmetic_of(const WindowProblem& problem, Workload workload) {
  const Reduction reduction = reduction_of(problem);
  Arithmetic arithmetic{
      .reduction = reduction,
      .dtype = problem.dtype,
      .lane = needs_f64(problem, reduction, workload.chain) ? LaneType::f64 : LaneType::f32,
      .index_dtype = problem.index_dtype,
      .rounding = problem.rounding,
      .p = problem.p};
  pack(arithmetic, problem, workload.packing);
  return arithmetic;
}

}  // namespace pooltune::cpu
