#include "kernels/problem/distance.h"

#include <fmt/core.h>

#include <cmath>

#include "kernels/base/overloaded.h"

namespace pooltune {
namespace {

template <class Size>
float feature(Size size, double weight) {
  return static_cast<float>(weight * std::log2(static_cast<double>(size) + 1));
}

// The window decides the algorithm, so it weighs most; then the extent that vectors run along.
Coordinates features(const WindowProblem& problem) {
  const bool last = problem.layout == Layout::channels_last;
  Coordinates all{feature(problem.channels, last ? 1 : 0.1)};
  for (const Axis& axis : problem.axes) {
    all.push_back(feature(axis.max_taps(), 2));
    all.push_back(feature(ceil_div(axis.in, std::max<i64>(axis.out, 1)), 2));
    all.push_back(feature(axis.dilation, 1));
    all.push_back(feature(axis.in, &axis == &problem.axes[2] && !last ? 1 : 0.25));
  }
  return all;
}

Coordinates features(const SequenceProblem& problem) {
  const i64 sequences = std::max<i64>(problem.offsets.sequences(), 1);
  return {feature(problem.width, 2), feature(problem.offsets.rows() / sequences, 1)};
}

Coordinates features(const BilinearProblem& problem) {
  return {feature(problem.images.channels, 1), feature(problem.points, 1)};
}

Coordinates features(const RoiAlignProblem& problem) {
  return {feature(problem.images.channels, 1), feature(problem.rois, 1),
          feature(problem.out_height * problem.out_width, 1), feature(problem.sampling_ratio, 1)};
}

}  // namespace

std::string kinship_of(const Problem& problem) {
  const int reduction =
      std::visit(Overloaded{[](const WindowProblem& kind) { return static_cast<int>(kind.op); },
                            [](const BilinearProblem&) { return 0; },
                            [](const auto& kind) { return static_cast<int>(kind.reduce); }},
                 problem);
  const std::optional<Layout> layout = layout_of(problem);
  return fmt::format("{}.{} {} {}{}", problem.index(), reduction, name_of(dtype_of(problem)),
                     layout ? name_of(*layout) : "rows",
                     tensors_of(problem).indices ? " indices" : "");
}

Coordinates coordinates_of(const Problem& problem) {
  Coordinates all = std::visit([](const auto& kind) { return features(kind); }, problem);
  // The footprint decides the cache level and the number of threads.
  all.push_back(feature(tensors_of(problem).bytes(), 1));
  return all;
}

float distance(const Coordinates& a, const Coordinates& b) {
  float sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

}  // namespace pooltune
