#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/problem/sampling.h"

namespace pooltune::cpu {

// Where one box has its samples along one axis. In f64, since a rounding error here would move a
// sample across the image's edge, or change their number.
class BoxAxis {
 public:
  BoxAxis(const RoiAlignProblem& problem, double low, double high, i64 bins, i64 extent)
      : extent_(static_cast<double>(extent)), is_adaptive_(problem.sampling_ratio == 0) {
    const double shift = problem.aligned ? 0.5 : 0;
    start_ = low * problem.spatial_scale - shift;
    const double size = high * problem.spatial_scale - shift - start_;
    if (!std::isfinite(size)) return;
    bin_size_ = (problem.aligned ? size : std::max(size, 1.0)) / static_cast<double>(bins);
    samples_ = is_adaptive_ ? std::max(std::ceil(bin_size_), 0.0)
                            : static_cast<double>(problem.sampling_ratio);
    if (samples_ > 0) step_ = bin_size_ / samples_;
  }

  // Per bin, inside the image or not.
  double samples() const { return samples_; }

  // The most samples that one bin can have inside the image: adaptive ones are over half a pixel
  // apart.
  static i64 most_inside(const RoiAlignProblem& problem, i64 extent) {
    return problem.sampling_ratio > 0 ? problem.sampling_ratio : 2 * extent + 8;
  }

  // Calls `visit(place)`, clamped into the image, for each sample of `bin` that counts as inside.
  template <class Visit>
  void for_each_inside(i64 bin, const Visit& visit) const {
    const double origin = start_ + static_cast<double>(bin) * bin_size_;
    const bool skips = is_adaptive_ && samples_ > 1 && origin < -1;
    const double first = skips ? std::max(std::floor((-1 - origin) / step_) - 1, 0.0) : 0;
    const double tries = is_adaptive_ ? std::min(samples_ - first, 2 * extent_ + 8) : samples_;
    for (i64 i = 0; static_cast<double>(i) < tries; ++i) {
      const double place = origin + (first + static_cast<double>(i) + 0.5) * step_;
      if (place >= -1 && place <= extent_) visit(std::clamp(place, 0.0, extent_ - 1));
    }
  }

 private:
  double extent_;
  bool is_adaptive_;
  double start_ = 0;
  double bin_size_ = 0;
  double samples_ = 0;
  double step_ = 0;
};

}  // namespace pooltune::cpu
