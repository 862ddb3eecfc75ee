#include "kernels/problem/problem.h"

#include <cmath>

#include "kernels/base/error.h"
#include "kernels/base/overloaded.h"

namespace pooltune {
namespace {

Tensors tensors(const WindowProblem& problem) {
  const auto spec = [&](DType dtype, i64 Axis::*extent) {
    std::vector<i64> spatial;
    for (int axis = 3 - problem.rank; axis < 3; ++axis) {
      spatial.push_back(problem.axes[axis].*extent);
    }
    return TensorSpec{dtype, image_shape(problem.layout, problem.batch, problem.channels, spatial)};
  };
  Tensors all{.input = spec(problem.dtype, &Axis::in), .output = spec(problem.dtype, &Axis::out)};
  if (problem.indices != IndexKind::none) all.indices = spec(problem.index_dtype, &Axis::out);
  return all;
}

Tensors tensors(const SequenceProblem& problem) {
  const i64 sequences = problem.offsets.sequences();
  Tensors all{.input = {problem.dtype, {problem.offsets.rows(), problem.width}},
              .second = TensorSpec{DType::i64, {sequences + 1}},
              .output = {problem.dtype, {sequences, problem.width}}};
  if (problem.indices) all.indices = TensorSpec{problem.index_dtype, all.output.shape};
  return all;
}

Tensors sampling_tensors(const Images& images, std::vector<i64> places, i64 out_batch,
                         const std::vector<i64>& out_spatial) {
  const auto spec = [&](i64 batch, const std::vector<i64>& spatial) {
    return TensorSpec{images.dtype, image_shape(images.layout, batch, images.channels, spatial)};
  };
  return {.input = spec(images.batch, {images.height, images.width}),
          .second = TensorSpec{images.coordinate_dtype(), std::move(places)},
          .output = spec(out_batch, out_spatial)};
}

// An image without pixels has no places to sample, so that axis of the output is empty too.
Tensors tensors(const BilinearProblem& problem) {
  const Images& images = problem.images;
  const i64 points = images.height == 0 || images.width == 0 ? 0 : problem.points;
  return sampling_tensors(images, {images.batch, problem.points, 2}, images.batch, {points});
}

Tensors tensors(const RoiAlignProblem& problem) {
  const Images& images = problem.images;
  return sampling_tensors(
      images, {problem.rois, 5}, images.batch == 0 ? 0 : problem.rois,
      {images.height == 0 ? 0 : problem.out_height, images.width == 0 ? 0 : problem.out_width});
}

// `reserves_none`: some index will be −1, which in u8 takes the place of 255.
void check_index_dtype(DType dtype, double range, bool reserves_none) {
  const double capacity = dtype == DType::u8 ? (reserves_none ? 255 : 256)
                                             : std::ldexp(1, dtype == DType::i32 ? 31 : 63);
  if (range > capacity) {
    throw InputError("index_dtype {} is too narrow for indices up to {:.0f}; use a wider type",
                     name_of(dtype), range - 1);
  }
}

}  // namespace

double Tensors::bytes() const {
  const auto size = [](const std::optional<TensorSpec>& spec) {
    return spec ? static_cast<double>(spec->bytes()) : 0.0;
  };
  return size(input) + size(second) + size(output) + size(indices);
}

Tensors tensors_of(const Problem& problem) {
  return std::visit([](const auto& alternative) { return tensors(alternative); }, problem);
}

DType dtype_of(const Problem& problem) {
  return std::visit(Overloaded{[](const WindowProblem& window) { return window.dtype; },
                               [](const SequenceProblem& sequence) { return sequence.dtype; },
                               [](const auto& sampling) { return sampling.images.dtype; }},
                    problem);
}

std::optional<Layout> layout_of(const Problem& problem) {
  using Result = std::optional<Layout>;
  return std::visit(Overloaded{[](const WindowProblem& window) { return Result{window.layout}; },
                               [](const SequenceProblem&) { return Result{}; },
                               [](const auto& sampling) { return Result{sampling.images.layout}; }},
                    problem);
}

bool is_empty(const Problem& problem) { return tensors_of(problem).output.elements() == 0; }

void validate(const Problem& problem) {
  tensors_of(problem).bytes();
  if (const auto* window = std::get_if<WindowProblem>(&problem)) {
    const double range = window->index_range();
    check_index_dtype(window->index_dtype, range, range == 256 && window->has_empty_window());
  } else if (const auto* sequence = std::get_if<SequenceProblem>(&problem)) {
    if (sequence->indices) {
      check_index_dtype(sequence->index_dtype, static_cast<double>(sequence->offsets.rows()), true);
    }
  }
}

}  // namespace pooltune
