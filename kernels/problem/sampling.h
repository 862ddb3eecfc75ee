#pragma once

#include "kernels/problem/tensor.h"

namespace pooltune {

// The batch of images that is sampled.
struct Images {
  DType dtype = DType::f32;
  Layout layout = Layout::channels_first;
  i64 batch = 1;
  i64 channels = 1;
  i64 height = 1;
  i64 width = 1;

  DType coordinate_dtype() const { return dtype == DType::f64 ? DType::f64 : DType::f32; }

  bool operator==(const Images&) const = default;
};

// bilinear_sample. Its coordinates are [batch, points, 2], as (y, x).
struct BilinearProblem {
  Images images;
  i64 points = 1;
  i64 max_y = 0;
  i64 max_x = 0;

  bool operator==(const BilinearProblem&) const = default;
};

enum class RoiReduction { average, max };

// roi_align. Its boxes are [rois, 5], as (image, x1, y1, x2, y2). An image number out of
// range is refused where the host can see it; a kernel that meets one gives 0 for the box.
struct RoiAlignProblem {
  Images images;
  i64 rois = 1;
  i64 out_height = 1;
  i64 out_width = 1;
  double spatial_scale = 1;
  i64 sampling_ratio = 0;
  bool aligned = false;
  RoiReduction reduce = RoiReduction::average;

  bool operator==(const RoiAlignProblem&) const = default;
};

}  // namespace pooltune
