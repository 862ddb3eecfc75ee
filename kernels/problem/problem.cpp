#include "kernels/problem/problem.h"

#include <cmath>

#include "kernels/base/error.h"
#include "kernels/base/overloaded.h"

namespace pooltune {
namespace {

Operand read(Role role, TensorSpec tensor, Contents contents = Values{},
             i64 Sizes::*grows_with = &Sizes::batch) {
  return {std::move(tensor), role, Access::read, std::move(contents), grows_with};
}

// Lists the inputs, and then the output and, if there is an `index_dtype`, its indices.
template <class... Inputs>
Operands reduction(TensorSpec output, i64 Sizes::*grows_with, std::optional<DType> index_dtype,
                   Inputs... inputs) {
  Operands all;
  all.reserve(sizeof...(inputs) + 2);
  (all.push_back(std::move(inputs)), ...);
  all.push_back({std::move(output), Role::output, Access::written, Values{}, grows_with});
  if (index_dtype) {
    all.push_back(
        {{*index_dtype, all.back().shape}, Role::indices, Access::written, Indices{}, grows_with});
  }
  return all;
}

Operands operands(const WindowProblem& problem) {
  const auto tensor = [&](i64 Axis::*extent) {
    const auto& [d, h, w] = problem.axes;
    const std::array spatial{d.*extent, h.*extent, w.*extent};
    return TensorSpec{problem.dtype, image_shape(problem.layout, problem.batch, problem.channels,
                                                 std::span(spatial).last(problem.rank))};
  };
  const bool has_indices = problem.indices != IndexKind::none;
  return reduction(tensor(&Axis::out), &Sizes::batch,
                   has_indices ? std::optional(problem.index_dtype) : std::nullopt,
                   read(Role::input, tensor(&Axis::in)));
}

Operands operands(const SequenceProblem& problem) {
  const Offsets& offsets = problem.offsets;
  return reduction(
      {problem.dtype, {offsets.sequences(), problem.width}}, &Sizes::batch,
      problem.indices ? std::optional(problem.index_dtype) : std::nullopt,
      read(Role::input, {problem.dtype, {offsets.rows(), problem.width}}, Values{}, &Sizes::count),
      read(Role::offsets, {DType::i64, {offsets.sequences() + 1}}, offsets));
}

// `batch` images with the type, layout and channels of `images`.
TensorSpec like(const Images& images, i64 batch, std::initializer_list<i64> spatial) {
  return {images.dtype, image_shape(images.layout, batch, images.channels, spatial)};
}

// An image without pixels has no places to sample, so that axis of the output is empty too.
Operands operands(const BilinearProblem& problem) {
  const Images& images = problem.images;
  const i64 points = images.height == 0 || images.width == 0 ? 0 : problem.points;
  return reduction(
      like(images, images.batch, {points}), &Sizes::batch, std::nullopt,
      read(Role::input, like(images, images.batch, {images.height, images.width})),
      read(Role::coordinates, {images.coordinate_dtype(), {images.batch, problem.points, 2}},
           Points{images.height, images.width}));
}

Operands operands(const RoiAlignProblem& problem) {
  const Images& images = problem.images;
  return reduction(
      like(
          images, images.batch == 0 ? 0 : problem.rois,
          {images.height == 0 ? 0 : problem.out_height, images.width == 0 ? 0 : problem.out_width}),
      &Sizes::count, std::nullopt,
      read(Role::input, like(images, images.batch, {images.height, images.width})),
      read(Role::boxes, {images.coordinate_dtype(), {problem.rois, 5}},
           Boxes{images.batch, images.height, images.width, problem.spatial_scale}, &Sizes::count));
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

Operands operands_of(const Problem& problem) {
  return std::visit([](const auto& kind) { return operands(kind); }, problem);
}

Sizes sizes_of(const Problem& problem) {
  return std::visit(
      Overloaded{[](const WindowProblem& window) { return Sizes{window.batch}; },
                 [](const SequenceProblem& sequences) {
                   return Sizes{sequences.offsets.sequences(), sequences.offsets.rows()};
                 },
                 [](const BilinearProblem& points) { return Sizes{points.images.batch}; },
                 [](const RoiAlignProblem& boxes) {
                   return Sizes{boxes.images.batch, boxes.rois};
                 }},
      problem);
}

Problem resized(Problem problem, Sizes sizes) {
  std::visit(Overloaded{[&](WindowProblem& window) { window.batch = sizes.batch; },
                        [&](SequenceProblem& sequences) {
                          sequences.offsets = {sizes.batch, sizes.count};
                        },
                        [&](BilinearProblem& points) { points.images.batch = sizes.batch; },
                        [&](RoiAlignProblem& boxes) {
                          boxes.images.batch = sizes.batch;
                          boxes.rois = sizes.count;
                        }},
             problem);
  return problem;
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

bool is_empty(const Problem& problem) { return operands_of(problem)[Role::output].elements() == 0; }

void validate(const Problem& problem) {
  operands_of(problem).bytes();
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
