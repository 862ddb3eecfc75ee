#include "kernels/base/error.h"
#include "tuner/config/operators.h"

namespace pooltune {
namespace {

// Which of kernel, global and output_size shapes the windows. A problem's own outranks a default.
std::string_view window_key(const Fields& fields) {
  for (const bool own_only : {true, false}) {
    std::vector<std::string_view> given;
    for (const std::string_view key : {"kernel", "global", "output_size"}) {
      const bool is_set =
          own_only ? fields.find_own(key).has_value() : fields.find(key).has_value();
      if (is_set && (key != "global" || fields.flag(key))) given.push_back(key);
    }
    if (given.size() > 1) {
      throw InputError(
          "{} and {} contradict each other; give exactly one of kernel, global and output_size",
          given[0], given[1]);
    }
    if (given.size() == 1) return given[0];
  }
  throw InputError("the window is missing; give one of kernel, global and output_size");
}

void read_padding(const Value& padding, std::vector<AxisSpec>& specs) {
  static constexpr auto kModes =
      std::to_array<spellings::Spelling<PaddingMode>>({{"valid", PaddingMode::given},
                                                       {"same", PaddingMode::same_upper},
                                                       {"same_upper", PaddingMode::same_upper},
                                                       {"same_lower", PaddingMode::same_lower}});
  if (padding.is_list() && padding.size() != std::ssize(specs)) {
    padding.refuse(
        fmt::format("a number, valid, same, same_lower, or a list of {} with a number or [begin, "
                    "end] per axis, such as [{}[0, 1]]; "
                    "frameworks order a flat list of both ends differently",
                    specs.size(), specs.size() > 1 ? "…, " : ""));
  }
  for (size_t axis = 0; axis < specs.size(); ++axis) {
    AxisSpec& spec = specs[axis];
    if (padding.is_text()) {
      spec.padding = padding.choice(kModes);
      // `same` fixes the number of windows by itself.
      if (spec.padding != PaddingMode::given) spec.ceil_mode = CeilMode::floor;
      continue;
    }
    const Value ends = padding.item(static_cast<i64>(axis));
    if (ends.is_list() && ends.size() != 2) ends.refuse("a number or [begin, end]");
    spec.pad_begin = ends.item(0).integer(0);
    spec.pad_end = ends.item(1).integer(0);
  }
}

std::vector<AxisSpec> read_sliding_axes(const Fields& fields, const ImageShape& shape,
                                        Counting counting) {
  const int rank = shape.rank();
  const std::vector<i64> kernel = fields.require("kernel").integers(rank, 1);
  const std::vector<i64> stride = fields.integers("stride", rank, 1, kernel);
  const std::vector<i64> dilation = fields.integers("dilation", rank, 1, {1});
  std::vector<AxisSpec> specs(
      rank, {.ceil_mode = fields.choice("ceil_mode", spellings::kCeilModes, CeilMode::floor),
             .counting = counting});
  for (int axis = 0; axis < rank; ++axis) {
    specs[axis].in = shape.spatial[axis];
    specs[axis].kernel = kernel[axis];
    specs[axis].stride = stride[axis];
    specs[axis].dilation = dilation[axis];
  }
  if (const std::optional<Value> padding = fields.find("padding")) read_padding(*padding, specs);
  return specs;
}

WindowProblem read_windows(const Fields& fields, WindowOp op, Counting counting = Counting::input) {
  const DType dtype = fields.dtype(op != WindowOp::lp);
  const ImageShape shape = fields.shape(fields.layout(), 1, 3);
  const std::string_view key = window_key(fields);
  if (key == "kernel") {
    const std::vector<AxisSpec> specs = read_sliding_axes(fields, shape, counting);
    return window_problem(op, dtype, shape,
                          [&](int axis, i64) { return sliding_axis(specs[axis]); });
  }
  for (const std::string_view other : {"stride", "dilation", "padding", "ceil_mode"}) {
    if (fields.find_own(other))
      throw InputError("{} contradicts {}; it goes only with kernel", other, key);
  }
  const std::vector<i64> out = key == "global" ? std::vector<i64>(shape.rank(), 1)
                                               : fields.require(key).integers(shape.rank(), 1);
  return window_problem(op, dtype, shape,
                        [&](int axis, i64 in) { return adaptive_axis(in, out[axis]); });
}

Problem read_max_pool(const Fields& fields) {
  WindowProblem problem = read_windows(fields, WindowOp::max);
  problem.indices = fields.choice("indices", spellings::kIndexKinds, IndexKind::none);
  const DType index_dtype = fields.choice("index_dtype", spellings::kIndexDTypes, DType::i64);
  if (problem.indices != IndexKind::none) problem.index_dtype = index_dtype;
  return problem;
}

Problem read_avg_pool(const Fields& fields) {
  const i64 divisor = fields.integer("divisor", 1, 0);
  const Counting counting =
      fields.choice("count_include_pad", spellings::kCountings, Counting::input);
  const Rounding rounding = fields.choice("rounding", spellings::kRoundings, Rounding::half_even);
  WindowProblem problem =
      read_windows(fields, WindowOp::average, divisor == 0 ? counting : Counting::input);
  problem.divisor = divisor;
  if (!is_float(problem.dtype)) problem.rounding = rounding;
  return problem;
}

Problem read_lp_pool(const Fields& fields) {
  WindowProblem problem = read_windows(fields, WindowOp::lp);
  if (const std::optional<Value> p = fields.find("p")) problem.p = p->positive_number();
  return problem;
}

std::vector<std::string_view> window_keys_and(std::vector<std::string_view> keys) {
  keys.insert(keys.begin(), {"shape", "layout", "kernel", "stride", "dilation", "padding",
                             "ceil_mode", "global", "output_size"});
  return keys;
}

}  // namespace

std::vector<Operator> window_operators() {
  return {
      {"max_pool", window_keys_and({"indices", "index_dtype"}), read_max_pool},
      {"avg_pool", window_keys_and({"count_include_pad", "divisor", "rounding"}), read_avg_pool},
      {"lp_pool", window_keys_and({"p"}), read_lp_pool}};
}

}  // namespace pooltune
