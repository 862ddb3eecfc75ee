#include "tests/support/generators.h"

namespace pooltune::testing {
namespace {

// Layers of real models look alike, and kernels have their special paths for them; odd ones find
// the faults at the edges. Each style keeps to one kind across the axes.
enum class Style { common, same_size, global, adaptive, odd };

Axis pick_axis(Style style, i64 in, i64 kernel, i64 stride, AxisSpec spec) {
  if (style == Style::global)
    return pick_between(0, 5) > 0 ? global_axis(in) : adaptive_axis(in, 2);
  if (style == Style::adaptive)
    return adaptive_axis(in, pick_between(1, pick<i64>({3, 7, in + 2})));
  spec.in = in;
  spec.kernel = kernel;
  spec.stride = style == Style::same_size ? 1 : stride;
  if (style == Style::odd) {
    spec.kernel = pick_between(1, pick<i64>({4, 4, 13, 40}));
    spec.stride = pick_between(1, pick<i64>({3, 3, 20}));
    spec.dilation = pick<i64>({1, 1, 1, 2, 3, 17});
    spec.pad_begin = pick_between(0, spec.kernel + 1);
    spec.pad_end = pick_between(0, spec.kernel + 1);
  } else if (style == Style::same_size) {
    spec.dilation = pick<i64>({1, 1, 1, 2});
    spec.padding = pick({PaddingMode::same_upper, PaddingMode::same_lower});
  } else {
    spec.pad_begin = spec.pad_end = pick<i64>({0, kernel / 2});
  }
  const i64 span = (spec.kernel - 1) * spec.dilation + 1;
  if (spec.ceil_mode == CeilMode::ceil) spec.pad_begin = std::max(spec.pad_begin, span - in);
  spec.pad_end = std::max(spec.pad_end, span - in - spec.pad_begin);
  return sliding_axis(spec);
}

DType pick_float() { return pick({DType::f32, DType::f32, DType::f64, DType::f16, DType::bf16}); }

Layout pick_layout() { return pick({Layout::channels_first, Layout::channels_last}); }

DType pick_index_dtype(double range) {
  const DType dtype = pick({DType::i64, DType::i32, DType::u8});
  return dtype == DType::u8 && range > 255 ? DType::i32 : dtype;
}

void pick_operator(WindowProblem& problem) {
  problem.op = pick({WindowOp::max, WindowOp::max, WindowOp::max, WindowOp::average,
                     WindowOp::average, WindowOp::lp});
  problem.dtype = problem.op != WindowOp::lp && pick_between(0, 3) == 0
                      ? pick({DType::i8, DType::u8})
                      : pick_float();
  if (problem.op == WindowOp::lp) problem.p = pick({2.0, 2.0, 1.0, 0.5, 1.5, 3.0, 50.0});
  if (problem.op == WindowOp::max && pick({false, true})) {
    problem.indices = pick(
        {IndexKind::plane, IndexKind::window, IndexKind::tensor, IndexKind::tensor_column_major});
  }
  if (problem.op == WindowOp::average) {
    if (pick_between(0, 5) == 0) problem.divisor = pick_between(1, 12);
    if (!is_float(problem.dtype))
      problem.rounding = pick({Rounding::half_even, Rounding::half_away});
  }
}

Images pick_images() {
  return {.dtype = pick_float(),
          .layout = pick_layout(),
          .batch = pick_between(1, 3),
          .channels = pick_between(1, pick<i64>({4, 40, 140})),
          .height = pick_between(1, 20),
          .width = pick_between(1, pick<i64>({4, 40}))};
}

}  // namespace

i64 pick_between(i64 low, i64 high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

WindowProblem pick_window_problem(i64 max_elements) {
  WindowProblem problem{.layout = pick_layout(), .rank = pick({1, 2, 2, 2, 3})};
  pick_operator(problem);
  problem.batch = pick<i64>({1, 1, 2, 3});
  problem.channels = pick({false, true}) ? pick<i64>({1, 3, 8, 16, 24, 64, 128})
                                         : pick_between(1, pick<i64>({5, 40, 300}));
  AxisSpec shared{.ceil_mode = pick({CeilMode::floor, CeilMode::ceil, CeilMode::keep})};
  if (problem.op == WindowOp::average && problem.divisor == 0) {
    shared.counting = pick({Counting::input, Counting::padded, Counting::full});
  }
  const Style style = pick({Style::common, Style::common, Style::same_size, Style::global,
                            Style::adaptive, Style::odd, Style::odd});
  const i64 kernel = pick<i64>({2, 2, 3, 3, 3, 4, 5, 7});
  const i64 stride = pick<i64>({1, 2, 2, kernel});
  i64 room = max_elements / (problem.batch * problem.channels);
  for (int axis = 2; axis >= 3 - problem.rank; --axis) {
    const i64 longest = axis == 2 ? pick<i64>({8, 40, 40, 150, 3000}) : pick<i64>({8, 8, 40});
    const i64 in =
        pick_between(1, std::clamp<i64>(room / (axis > 3 - problem.rank ? 3 : 1), 1, longest));
    room /= in;
    const bool is_pooled =
        style == Style::global || style == Style::adaptive || pick_between(0, 9) > 0;
    problem.axes[axis] =
        is_pooled ? pick_axis(style, in, kernel, stride, shared) : sliding_axis({.in = in});
  }
  if (problem.batch * problem.channels * problem.output_plane() > 4 * max_elements) {
    return pick_window_problem(max_elements);
  }
  if (problem.indices != IndexKind::none)
    problem.index_dtype = pick_index_dtype(problem.index_range());
  return problem;
}

SequenceProblem pick_sequence_problem(i64 max_elements) {
  using enum SequenceReduction;
  SequenceProblem problem{.reduce = pick({sum, average, sqrt, max, max, min, first, last}),
                          .dtype = pick_float(),
                          .width = pick_between(1, pick<i64>({3, 3, 20, 300})),
                          .pad_value = pick({0.0, -1.5, 0.1})};
  const i64 longest = std::min(pick<i64>({1, 5, 50, 5000}), max_elements / problem.width);
  const i64 most = std::clamp<i64>(max_elements / (problem.width * (longest + 1)), 1, 200);
  problem.offsets = Offsets(UniformLengths{.count = pick_between(1, most),
                                           .max = longest,
                                           .seed = static_cast<u64>(pick_between(0, 1000))});
  problem.indices = (problem.reduce == max || problem.reduce == min) && pick({false, true});
  if (problem.indices)
    problem.index_dtype = pick_index_dtype(static_cast<double>(problem.offsets.rows()));
  return problem;
}

BilinearProblem pick_bilinear_problem() {
  const Images images = pick_images();
  return {.images = images,
          .points = pick_between(1, 70),
          .max_y = pick({images.height - 1, pick_between(0, images.height - 1)}),
          .max_x = pick({images.width - 1, pick_between(0, images.width - 1)})};
}

RoiAlignProblem pick_roi_align_problem() {
  return {.images = pick_images(),
          .rois = pick_between(1, 6),
          .out_height = pick_between(1, 5),
          .out_width = pick_between(1, pick<i64>({7, 20})),
          .spatial_scale = pick({1.0, 0.25, 1.7}),
          .sampling_ratio = pick<i64>({0, 0, 1, 2, 3}),
          .aligned = pick({false, true}),
          .reduce = pick({RoiReduction::average, RoiReduction::max})};
}

Problem pick_problem(i64 max_elements) {
  switch (pick_between(0, 9)) {
    case 0:
      return pick_bilinear_problem();
    case 1:
      return pick_roi_align_problem();
    case 2:
      return pick_sequence_problem(max_elements);
    default:
      return pick_window_problem(max_elements);
  }
}

}  // namespace pooltune::testing
