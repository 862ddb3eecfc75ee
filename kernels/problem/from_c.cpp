#include "kernels/problem/from_c.h"

#include <cmath>
#include <limits>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

// Beyond any tensor, and small enough to add a few.
constexpr i64 kLargest = i64{1} << 60;

constexpr i64 kLargestSamplingRatio = 1024;

i64 within(i64 value, std::string_view member, i64 least, i64 most = kLargest) {
  if (value >= least && value <= most) return value;
  throw InputError("{} is {}; it must be from {} to {}", member, value, least, most);
}

template <class Enum>
Enum enumerator(std::int32_t code, std::string_view member, Enum last) {
  return static_cast<Enum>(within(code, member, 0, static_cast<i64>(last)));
}

double positive(double value, std::string_view member) {
  if (value > 0 && std::isfinite(value)) return value;
  throw InputError("{} is {}; it must be a number above 0", member, value);
}

DType index_dtype_of(const pooltune_problem& c) {
  if (c.index_dtype == POOLTUNE_U8 || c.index_dtype == POOLTUNE_I32 ||
      c.index_dtype == POOLTUNE_I64)
    return static_cast<DType>(c.index_dtype);
  throw InputError("index_dtype is {}; it must be POOLTUNE_I64, POOLTUNE_I32 or POOLTUNE_U8",
                   c.index_dtype);
}

// Made afresh from its description, so that kernels see only what a config could give.
Axis axis_of(const pooltune_axis& c, bool counts_taps) {
  const i64 in = within(c.in, "an axis's in", 0);
  if (in == 0) return global_axis(0);
  const i64 out = within(c.out, "an axis's out", 1);
  if (c.adaptive != 0) return adaptive_axis(in, out);
  AxisSpec spec{.in = in,
                .kernel = within(c.kernel, "an axis's kernel", 1),
                .stride = within(c.stride, "an axis's stride", 1, 2 * kLargest),
                .dilation = within(c.dilation, "an axis's dilation", 1),
                .pad_begin = within(c.pad_begin, "an axis's pad_begin", 0)};
  within(spec.kernel, "an axis's kernel", 1, kLargest / spec.dilation + 1);
  within(out, "an axis's out", 1, kLargest / spec.stride + 1);
  const i64 reach = Axis{in, out, spec.kernel, spec.stride, spec.dilation, spec.pad_begin}.reach();
  spec.pad_end = std::max<i64>(reach - in, 0);
  Axis axis = sliding_axis(spec);
  if (axis.out != out) throw InputError("an axis's out is {}, but {} windows fit", out, axis.out);
  if (counts_taps && (c.counted_begin != 0 || c.counted_end != in)) {
    axis.counted_begin =
        within(c.counted_begin, "an axis's counted_begin", -spec.pad_begin, -spec.pad_begin);
    axis.counted_end = within(c.counted_end, "an axis's counted_end", in, in + spec.pad_end);
  }
  return axis;
}

// The members that pooltune_problem and pooltune_window share.
template <class Described>
WindowProblem window_without_axes(const Described& c) {
  const WindowOp op = enumerator(c.op, "op", WindowOp::lp);
  return {.op = op,
          .dtype = enumerator(c.dtype, "dtype", op == WindowOp::lp ? DType::bf16 : DType::u8),
          .layout = enumerator(c.layout, "layout", Layout::channels_last),
          .batch = within(c.batch, "batch", 0),
          .channels = within(c.channels, "channels", 0),
          .rank = static_cast<int>(within(c.rank, "rank", 1, 3))};
}

WindowProblem window_of(const pooltune_problem& c) {
  WindowProblem problem = window_without_axes(c);
  const bool is_average = problem.op == WindowOp::average;
  if (is_average)
    problem.divisor = within(c.divisor, "divisor", 0, std::numeric_limits<i64>::max());
  if (is_average && !is_float(problem.dtype))
    problem.rounding = enumerator(c.rounding, "rounding", Rounding::half_away);
  if (problem.op == WindowOp::lp) problem.p = positive(c.p, "p");
  if (problem.op == WindowOp::max && c.indices != POOLTUNE_NO_INDICES) {
    problem.indices = enumerator(c.indices, "indices", IndexKind::tensor_column_major);
    problem.index_dtype = index_dtype_of(c);
  }
  for (int axis = 3 - problem.rank; axis < 3; ++axis)
    problem.axes[axis] = axis_of(c.axes[axis], is_average && problem.divisor == 0);
  return problem;
}

SequenceProblem sequences_of(const pooltune_problem& c) {
  const i64 sequences = within(c.batch, "batch", 0);
  const i64 rows = within(c.axes[2].in, "the last axis's in", 0, sequences > 0 ? kLargest : 0);

  SequenceProblem problem{.reduce = enumerator(c.reduce, "reduce", SequenceReduction::last),
                          .dtype = enumerator(c.dtype, "dtype", DType::bf16),
                          .width = within(c.channels, "channels", 0),
                          .offsets = Offsets(sequences, rows),
                          .pad_value = c.pad_value};
  if (c.indices != POOLTUNE_NO_INDICES) {
    within(c.reduce, "with indices, reduce", POOLTUNE_MAX, POOLTUNE_MIN);
    problem.indices = true;
    problem.index_dtype = index_dtype_of(c);
  }
  return problem;
}

Images images_of(const pooltune_problem& c) {
  return {enumerator(c.dtype, "dtype", DType::bf16),
          enumerator(c.layout, "layout", Layout::channels_last),
          within(c.batch, "batch", 0),
          within(c.channels, "channels", 0),
          within(c.axes[1].in, "the height", 0),
          within(c.axes[2].in, "the width", 0)};
}

BilinearProblem points_of(const pooltune_problem& c) {
  const Images images = images_of(c);
  const auto last = [](i64 value, std::string_view member, i64 extent) {
    return extent > 0 ? within(value, member, 0, extent - 1) : -1;
  };
  return {images, within(c.samples, "samples", 0), last(c.max_y, "max_y", images.height),
          last(c.max_x, "max_x", images.width)};
}

RoiAlignProblem boxes_of(const pooltune_problem& c) {
  if (c.reduce != POOLTUNE_AVERAGE && c.reduce != POOLTUNE_MAX)
    throw InputError("reduce is {}; it must be POOLTUNE_AVERAGE or POOLTUNE_MAX", c.reduce);
  return {images_of(c),
          within(c.samples, "samples", 0),
          within(c.axes[1].out, "the output's height", 1),
          within(c.axes[2].out, "the output's width", 1),
          positive(c.spatial_scale, "spatial_scale"),
          std::max<i64>(
              within(c.sampling_ratio, "sampling_ratio", -kLargest, kLargestSamplingRatio), 0),
          c.aligned != 0,
          c.reduce == POOLTUNE_MAX ? RoiReduction::max : RoiReduction::average};
}

Problem problem_of(const pooltune_problem& c) {
  switch (within(c.op, "op", POOLTUNE_MAX_POOL, POOLTUNE_ROI_ALIGN)) {
    case POOLTUNE_SEQUENCE_POOL:
      return sequences_of(c);
    case POOLTUNE_BILINEAR_SAMPLE:
      return points_of(c);
    case POOLTUNE_ROI_ALIGN:
      return boxes_of(c);
    default:
      return window_of(c);
  }
}

Axis axis_of(const pooltune_window& c, int axis) {
  const i64 in = within(c.size[axis], "size", 0);
  if (c.kernel[axis] == 0)
    return adaptive_axis(in, std::max<i64>(within(c.output_size[axis], "output_size", 0), 1));
  within(c.output_size[axis], "beside a kernel, output_size", 0, 0);
  const PaddingMode padding = enumerator(c.padding, "padding", PaddingMode::same_lower);
  const CeilMode ceil_mode = enumerator(c.ceil_mode, "ceil_mode", CeilMode::keep);
  const Counting counting = enumerator(c.count_include_pad, "count_include_pad", Counting::full);
  return sliding_axis(
      {.in = in,
       .kernel = within(c.kernel[axis], "kernel", 1),
       .stride = c.stride[axis] == 0 ? c.kernel[axis] : within(c.stride[axis], "stride", 1),
       .dilation = std::max<i64>(within(c.dilation[axis], "dilation", 0), 1),
       .padding = padding,
       .pad_begin = within(c.pad_begin[axis], "pad_begin", 0),
       .pad_end = within(c.pad_end[axis], "pad_end", 0),
       .ceil_mode = padding == PaddingMode::given ? ceil_mode : CeilMode::floor,
       .counting = c.op == POOLTUNE_AVG_POOL ? counting : Counting::input});
}

static_assert(static_cast<int>(PaddingMode::same_lower) == POOLTUNE_PAD_SAME_LOWER &&
              static_cast<int>(CeilMode::keep) == POOLTUNE_CEIL_KEEP &&
              static_cast<int>(Counting::full) == POOLTUNE_COUNT_FULL);

}  // namespace

Problem from_c(const pooltune_problem& problem) {
  Problem result = problem_of(problem);
  validate(result);
  return result;
}

WindowProblem from_c(const pooltune_window& window) {
  WindowProblem problem = window_without_axes(window);
  for (int axis = 0; axis < problem.rank; ++axis)
    problem.axes[3 - problem.rank + axis] = axis_of(window, axis);
  validate(problem);
  return problem;
}

}  // namespace pooltune
