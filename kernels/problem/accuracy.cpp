#include "kernels/problem/accuracy.h"

#include <algorithm>
#include <cmath>

namespace pooltune {
namespace {

using enum Accuracy::Kind;

Accuracy accuracy(const WindowProblem& problem) { return accuracy_of(problem); }

Accuracy accuracy(const SequenceProblem& problem) {
  const bool adds = problem.reduce <= SequenceReduction::sqrt;
  return {adds ? sum : exact,
          1 + problem.offsets.rows() / std::max<i64>(problem.offsets.sequences(), 1)};
}

Accuracy accuracy(const BilinearProblem& /*problem*/) { return {blend, 4}; }

Accuracy accuracy(const RoiAlignProblem& problem) {
  const Images& images = problem.images;
  // Adaptive samples are a pixel apart, and a typical box has a quarter of the image's side. Of
  // denser ones, two for each pixel stand for the rest.
  const auto samples = [&](i64 extent, i64 bins) {
    return problem.sampling_ratio > 0 ? std::min(problem.sampling_ratio, 8 + extent / 2 / bins)
                                      : 1 + extent / 4 / bins;
  };
  // A sample's place takes some six roundings, each as large as the place is, and its value
  // changes by up to twice the magnitude per pixel.
  return {
      .kind = blend,
      .typical_terms = problem.sampling_ratio / 4 + 4 * samples(images.height, problem.out_height) *
                                                        samples(images.width, problem.out_width),
      .extra_roundings = 12 * real(std::max(images.height, images.width))};
}

}  // namespace

double Accuracy::roundings(i64 terms) const {
  return (8 + extra_roundings + 2 * std::sqrt(real(terms))) * magnification;
}

Accuracy accuracy_of(const WindowProblem& problem) {
  const i64 terms = std::max<i64>(problem.max_taps(), 1);
  if (problem.op == WindowOp::max || !is_float(problem.dtype)) return {exact, terms};
  if (problem.op == WindowOp::average) return {sum, terms};
  // Powers go through a logarithm and an exponential, and a root below 1 magnifies errors.
  return {
      .kind = powers, .typical_terms = terms, .magnification = 16 * std::max(1.0, 1 / problem.p)};
}

Accuracy accuracy_of(const Problem& problem) {
  return std::visit([](const auto& kind) { return accuracy(kind); }, problem);
}

}  // namespace pooltune
