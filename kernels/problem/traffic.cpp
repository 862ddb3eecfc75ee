#include "kernels/problem/traffic.h"

#include <cmath>
#include <numeric>

namespace pooltune {
namespace {

// The share of an axis that windows touch, when one position takes `pitch` bytes.
double touched_share(const Axis& axis, i64 pitch, i64 cache_line) {
  if (axis.adaptive) return 1;
  // Positions that share a line with a tap are fetched with it.
  const double line = std::max(1.0, real(cache_line) / real(pitch));
  const double covered = real(std::clamp<i64>(axis.reach(), 0, axis.in));
  const double window = std::min(real(axis.span()) + line - 1, real(axis.max_taps()) * line);
  const double lattice = std::min(1.0, line / real(std::gcd(axis.stride, axis.dilation)));
  return std::min({real(axis.out) * window, covered * lattice + line - 1, real(axis.in)}) /
         real(axis.in);
}

double needed_share(const WindowProblem& problem, i64 cache_line) {
  i64 pitch = size_of(problem.dtype);
  if (problem.layout == Layout::channels_last) pitch *= problem.channels;
  double share = 1;
  for (int axis = 2; axis >= 0; --axis) {
    share *= touched_share(problem.axes[axis], pitch, cache_line);
    pitch *= problem.axes[axis].in;
  }
  return share;
}

double needed_share(const SequenceProblem& problem, i64 cache_line) {
  const bool one_row =
      problem.reduce == SequenceReduction::first || problem.reduce == SequenceReduction::last;
  if (!one_row || problem.offsets.rows() == 0) return 1;
  const double line =
      std::max(1.0, real(cache_line) / real(problem.width * size_of(problem.dtype)));
  return std::min(1.0, real(problem.offsets.sequences()) * line / real(problem.offsets.rows()));
}

// The expected share of an image's lines that `samples` scattered samples touch.
double sampled_share(const Images& images, double samples, i64 cache_line) {
  i64 pitch = size_of(images.dtype);
  if (images.layout == Layout::channels_last) pitch *= images.channels;
  const double line = std::max(1.0, real(cache_line) / real(pitch));
  return -std::expm1(-samples * 2 * (line + 1) / real(images.height * images.width));
}

double needed_share(const BilinearProblem& problem, i64 cache_line) {
  return sampled_share(problem.images, real(problem.points), cache_line);
}

double needed_share(const RoiAlignProblem& problem, i64 cache_line) {
  const double per_axis = real(std::max<i64>(problem.sampling_ratio, 1));
  const double bins = real(problem.rois * problem.out_height * problem.out_width);
  return sampled_share(problem.images, bins * per_axis * per_axis / real(problem.images.batch),
                       cache_line);
}

}  // namespace

i64 Traffic::total() const {
  return std::reduce(read.values.begin(), read.values.end()) +
         std::reduce(written.values.begin(), written.values.end());
}

Traffic traffic_of(const Problem& problem, i64 cache_line) {
  Traffic traffic;
  if (is_empty(problem)) return traffic;
  for (const Operand& operand : operands_of(problem))
    (operand.is_written() ? traffic.written : traffic.read)[operand.role] = operand.bytes();
  const double share =
      std::visit([&](const auto& kind) { return needed_share(kind, cache_line); }, problem);
  i64& input = traffic.read[Role::input];
  if (share < 1) input = static_cast<i64>(real(input) * share);
  return traffic;
}

}  // namespace pooltune
