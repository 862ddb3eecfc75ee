#include "tuner/config/operators.h"

namespace pooltune {
namespace {

// Each is a loop count, and sizes a kernel's tables.
constexpr i64 kMaxSamplingRatio = 1024;

Images read_images(const Fields& fields) {
  const ImageShape shape = fields.shape(fields.layout(), 2, 2);
  return {fields.dtype(false), shape.layout,     shape.batch,
          shape.channels,      shape.spatial[0], shape.spatial[1]};
}

Problem read_bilinear_sample(const Fields& fields) {
  const Images images = read_images(fields);
  const auto last = [&](std::string_view key, i64 extent) {
    const std::optional<Value> value = fields.find(key);
    return value && extent > 0 ? value->integer(0, extent - 1) : extent - 1;
  };
  return BilinearProblem{images, fields.require("points").integer(0), last("max_y", images.height),
                         last("max_x", images.width)};
}

Problem read_roi_align(const Fields& fields) {
  const std::vector<i64> out = fields.require("output_size").integers(2, 1);
  RoiAlignProblem problem{
      .images = read_images(fields),
      .rois = fields.require("rois").integer(0),
      .out_height = out[0],
      .out_width = out[1],
      .aligned = fields.flag("aligned"),
      .reduce = fields.choice("reduce", spellings::kRoiReductions, RoiReduction::average)};
  if (const auto scale = fields.find("spatial_scale"))
    problem.spatial_scale = scale->positive_number();
  // torchvision writes −1 for adaptive sampling.
  if (const auto ratio = fields.find("sampling_ratio")) {
    problem.sampling_ratio = std::max<i64>(ratio->integer(-1, kMaxSamplingRatio), 0);
  }
  return problem;
}

}  // namespace

std::vector<Operator> sampling_operators() {
  return {
      {"bilinear_sample", {"shape", "layout", "points", "max_y", "max_x"}, read_bilinear_sample},
      {"roi_align",
       {"shape", "layout", "rois", "output_size", "spatial_scale", "sampling_ratio", "aligned",
        "reduce"},
       read_roi_align}};
}

}  // namespace pooltune
