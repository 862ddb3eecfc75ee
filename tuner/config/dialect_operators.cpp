#include "kernels/base/error.h"
#include "tuner/config/operators.h"

namespace pooltune {
namespace {

using spellings::Spelling;

void read_paddle_paddings(const Value& paddings, std::vector<AxisSpec>& specs) {
  const i64 rank = std::ssize(specs);
  const bool has_both_ends = paddings.is_list() && paddings.size() == 2 * rank;
  if (paddings.is_list() && !has_both_ends && paddings.size() != rank) {
    paddings.refuse(fmt::format("a number, or a list of {} or {}", rank, 2 * rank));
  }
  for (i64 axis = 0; axis < rank; ++axis) {
    specs[axis].pad_begin = paddings.item(has_both_ends ? 2 * axis : axis).integer(0);
    specs[axis].pad_end = paddings.item(has_both_ends ? 2 * axis + 1 : axis).integer(0);
  }
}

WindowProblem read_paddle_windows(const Fields& fields, WindowOp op, const ImageShape& shape,
                                  Counting counting) {
  const DType dtype = fields.dtype(true);
  if (fields.flag("global_pooling")) {
    // Paddle would take the input's size for the output's, and pool nothing.
    if (fields.flag("adaptive"))
      throw InputError("global_pooling and adaptive contradict each other; set one of them");
    return window_problem(op, dtype, shape, [](int, i64 in) { return global_axis(in); });
  }
  const int rank = shape.rank();
  const std::vector<i64> kernel = fields.require("kernel_size").integers(rank, 1);
  if (fields.flag("adaptive")) {
    return window_problem(op, dtype, shape,
                          [&](int axis, i64 in) { return adaptive_axis(in, kernel[axis]); });
  }
  enum class Algorithm { given, same, valid };
  static constexpr auto kAlgorithms = std::to_array<Spelling<Algorithm>>(
      {{"explicit", Algorithm::given}, {"same", Algorithm::same}, {"valid", Algorithm::valid}});
  const Algorithm algorithm = fields.choice("padding_algorithm", kAlgorithms, Algorithm::given);
  const std::vector<i64> strides = fields.integers("strides", rank, 1, {1});
  std::vector<AxisSpec> specs(
      rank, {.padding = algorithm == Algorithm::same ? PaddingMode::same_upper : PaddingMode::given,
             .ceil_mode = fields.flag("ceil_mode") ? CeilMode::keep : CeilMode::floor,
             .counting = counting});
  if (const auto paddings = fields.find("paddings"); paddings && algorithm == Algorithm::given) {
    read_paddle_paddings(*paddings, specs);
  }
  return window_problem(op, dtype, shape, [&](int axis, i64 in) {
    specs[axis].in = in;
    specs[axis].kernel = kernel[axis];
    specs[axis].stride = strides[axis];
    return sliding_axis(specs[axis]);
  });
}

template <int kRank>
Problem read_paddle_pool(const Fields& fields) {
  static constexpr auto kTypes =
      std::to_array<Spelling<WindowOp>>({{"max", WindowOp::max}, {"avg", WindowOp::average}});
  static constexpr auto kFormats =
      std::to_array<Spelling<Layout>>({{kRank == 2 ? "nchw" : "ncdhw", Layout::channels_first},
                                       {kRank == 2 ? "nhwc" : "ndhwc", Layout::channels_last}});
  // Paddle's two kernels disagree on what an inclusive average counts.
  static constexpr auto kPlaces = std::to_array<Spelling<Counting>>(
      {{"cpu", Counting::begin_mirrored}, {"gpu", Counting::full}});
  const WindowOp op = fields.require("pooling_type").choice(kTypes);
  const Counting inclusive = fields.choice("place", kPlaces, Counting::begin_mirrored);
  const bool counts_padding = !fields.flag("exclusive", true) && op == WindowOp::average;
  const Layout layout = fields.choice("data_format", kFormats, Layout::channels_first);
  return read_paddle_windows(fields, op, fields.shape(layout, kRank, kRank),
                             counts_padding ? inclusive : Counting::input);
}

template <int kRank>
Problem read_paddle_pool_with_index(const Fields& fields) {
  WindowProblem problem = read_paddle_windows(
      fields, WindowOp::max, fields.shape(Layout::channels_first, kRank, kRank), Counting::input);
  problem.indices = IndexKind::plane;
  problem.index_dtype = DType::i32;
  return problem;
}

// TIM-VX lists the fastest axis first, in shapes and in windows.
Problem read_timvx_argmax(const Fields& fields) {
  static constexpr auto kLayouts = std::to_array<Spelling<Layout>>(
      {{"whcn", Layout::channels_first}, {"cwhn", Layout::channels_last}});
  static constexpr auto kPaddings =
      std::to_array<Spelling<PaddingMode>>({{"auto", PaddingMode::given},
                                            {"valid", PaddingMode::given},
                                            {"same", PaddingMode::same_upper}});
  static constexpr auto kRoundTypes =
      std::to_array<Spelling<CeilMode>>({{"floor", CeilMode::floor}, {"ceiling", CeilMode::keep}});
  const Value list = fields.require("shape");
  if (list.size() != 4) list.refuse("a list of W, H, C, N, or of C, W, H, N for the layout CWHN");
  const std::vector<i64> extents = list.integers(4, 0);
  TensorSpec{DType::u8, extents}.bytes();
  const Layout layout = fields.choice("layout", kLayouts, Layout::channels_first);
  const ImageShape shape =
      layout == Layout::channels_first
          ? ImageShape{layout, extents[3], extents[2], {extents[1], extents[0]}}
          : ImageShape{layout, extents[3], extents[0], {extents[2], extents[1]}};
  const std::vector<i64> kernel = fields.require("ksize").integers(2, 1);
  const std::vector<i64> stride = fields.require("stride").integers(2, 1);
  const PaddingMode padding = fields.choice("padding", kPaddings, PaddingMode::given);
  const CeilMode ceil_mode = fields.choice("round_type", kRoundTypes, CeilMode::floor);
  WindowProblem problem =
      window_problem(WindowOp::max, fields.dtype(true), shape, [&](int axis, i64 in) {
        return sliding_axis(
            {.in = in,
             .kernel = kernel[1 - axis],
             .stride = stride[1 - axis],
             .padding = padding,
             .ceil_mode = padding == PaddingMode::given ? ceil_mode : CeilMode::floor});
      });
  problem.indices = IndexKind::window;
  problem.index_dtype = DType::u8;
  return problem;
}

}  // namespace

std::vector<Operator> dialect_operators() {
  const std::vector<std::string_view> with_index{"shape",    "kernel_size",    "strides",
                                                 "paddings", "global_pooling", "adaptive"};
  std::vector<std::string_view> pool = with_index;
  pool.insert(pool.end(), {"pooling_type", "ceil_mode", "exclusive", "data_format",
                           "padding_algorithm", "place"});
  return {{"paddle.pool2d", pool, read_paddle_pool<2>},
          {"paddle.pool3d", pool, read_paddle_pool<3>},
          {"paddle.max_pool2d_with_index", with_index, read_paddle_pool_with_index<2>},
          {"paddle.max_pool3d_with_index", with_index, read_paddle_pool_with_index<3>},
          {"timvx.maxpool_with_argmax",
           {"shape", "layout", "padding", "ksize", "stride", "round_type"},
           read_timvx_argmax}};
}

}  // namespace pooltune
