#include "kernels/cpu/arithmetic.h"

#include "kernels/problem/accuracy.h"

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

}  // namespace

std::optional<Demands> demands_of(const WindowProblem& problem, Summation summation) {
  const Accuracy accuracy = accuracy_of(problem);
  // The error of a narrower type's sum vanishes when its result is rounded.
  const bool drifts = accuracy.kind != Accuracy::Kind::exact && size_of(problem.dtype) >= 4 &&
                      !summation.is_batched &&
                      real(summation.chain) > accuracy.longest_chain(accuracy.typical_terms);
  if (drifts && problem.dtype == DType::f64) return std::nullopt;
  const Reduction reduction = reduction_of(problem);
  return Demands{
      .reduction = reduction,
      .dtype = problem.dtype,
      .index_dtype = problem.index_dtype,
      .rounding = problem.rounding,
      .p = problem.p,
      .needs_f64 = drifts || needs_f64(problem, reduction, summation.chain),
      .fits_words = problem.max_taps() <= kMaxWordTaps &&
                    std::max(window_cells(problem), real(problem.divisor)) <= kMaxWordDivisor};
}

}  // namespace pooltune::cpu
