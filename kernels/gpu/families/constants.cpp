#include "kernels/gpu/families/constants.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/reference/elements.h"

namespace pooltune::gpu {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string_view type_of(DType dtype) {
  constexpr std::array kTypes{"float", "double", "F16", "BF16", "signed char", "u8", "int", "i64"};
  return kTypes[static_cast<size_t>(dtype)];
}

i64 value_bytes(DType dtype) { return dtype == DType::f64 ? 8 : 4; }

Reducer extreme(DType dtype, bool largest, bool placed, bool long_axes) {
  const i64 placed_bytes = 2 * std::max<i64>(value_bytes(dtype), long_axes ? 8 : 4);
  return {.type = fmt::format("{}Extreme<Value, {}>", placed ? "Placed" : "", largest),
          .state_bytes = placed ? placed_bytes : value_bytes(dtype),
          .neutral = largest ? -kInfinity : kInfinity};
}

Reducer sum(DType dtype, int power, bool is_wide) {
  const DType wide = is_float(dtype) ? DType::f64 : DType::i64;
  const DType narrow = is_float(dtype) ? DType::f32 : DType::i32;
  const DType total = is_wide || dtype == DType::f64 ? wide : narrow;
  return {.type = fmt::format("Sum<Value, {}, {}>", type_of(total), power),
          .state_bytes = size_of(total),
          .can_overflow = power == 0 && is_float(dtype) && dtype != DType::f16};
}

bool has_long_axes(const WindowProblem& problem) {
  double volume = 1;
  for (const Axis& axis : problem.axes) {
    // A patch can hang over the last window, but by less than the output is long.
    const double extent =
        real(axis.in + axis.pad_begin + axis.span()) + 2 * real(axis.out) * real(axis.stride);
    const double product = axis.adaptive ? real(axis.in) * real(2 * axis.out) : 0;
    if (std::max(extent, product) >= kLongAxis) return true;
    volume *= real(std::max({axis.in, axis.out, axis.reach() + axis.pad_begin}));
  }
  return volume >= kLongAxis || inner_channels(problem) >= kLongAxis;
}

bool counts_all(const Axis& axis) {
  return axis.adaptive ||
         (axis.counted_begin <= -axis.pad_begin && axis.counted_end >= axis.reach());
}

std::string spec_of(std::string_view name, const Axis& axis) {
  return fmt::format(
      "struct {}Spec {{\n"
      "  static constexpr i64 in = {}, out = {}, kernel = {}, stride = {}, dilation = {};\n"
      "  static constexpr i64 pad_begin = {}, span = {}, max_taps = {};\n"
      "  static constexpr i64 counted_begin = {}, counted_end = {};\n"
      "  static constexpr bool adaptive = {}, never_clipped = {}, counts_all = {};\n}};",
      name, axis.in, axis.out, axis.kernel, axis.stride, axis.dilation, axis.pad_begin, axis.span(),
      axis.max_taps(), axis.counted_begin, axis.counted_end, axis.adaptive,
      axis.pad_begin == 0 && axis.reach() <= axis.in, counts_all(axis));
}

void add_reducer(Constants& constants, const Reducer& reducer, bool has_indices,
                 DType index_dtype) {
  constants.macro("REDUCER", reducer.type)
      .macro("CAN_OVERFLOW", reducer.can_overflow ? "1" : "0")
      .number("kStateBytes", reducer.state_bytes)
      .element_bits("kNeutralBits", reducer.neutral)
      .flag("kHasIndices", has_indices)
      .line(fmt::format("using IndexElement = {};", type_of(index_dtype)));
}

void add_average(Constants& constants, const WindowProblem& problem) {
  double largest = 1;
  bool is_same = true;
  for (const Axis& axis : problem.axes) {
    largest *= real(axis.kernel);
    is_same = is_same && !axis.adaptive && (counts_all(axis) || axis.out == 1);
  }
  constants.flag("kAverages", problem.op == WindowOp::average)
      .number("kDivisor", problem.divisor)
      .flag("kSameDivisor", is_same || problem.divisor > 0)
      .flag("kLargeDivisor", std::max(largest, real(problem.divisor)) > kShortSum)
      .flag("kIsInteger", !is_float(problem.dtype))
      .flag("kIsSigned", problem.dtype != DType::u8)
      .flag("kHalfEven", problem.rounding == Rounding::half_even);
}

}  // namespace

Constants::Constants(DType element, bool in_pairs) : element_(element), in_pairs_(in_pairs) {
  line(fmt::format(fmt::runtime(in_pairs ? "using Element = Pair<{}>;" : "using Element = {};"),
                   type_of(element)));
}

Constants& Constants::number(std::string_view name, i64 value) {
  return line(fmt::format("constexpr {} {} = {};", value < kLongAxis ? "int" : "i64", name, value));
}

Constants& Constants::real(std::string_view name, double value) {
  return line(fmt::format("constexpr double {} = {:.17e};", name, value));
}

Constants& Constants::flag(std::string_view name, bool value) {
  return line(fmt::format("constexpr bool {} = {};", name, value));
}

Constants& Constants::element_bits(std::string_view name, double value) {
  alignas(u64) std::array<unsigned char, sizeof(u64)> bytes{};
  const i64 count = in_pairs_ ? 2 : 1;
  for (i64 i = 0; i < count; ++i) reference::store_element(element_, bytes.data(), i, value);
  return line(fmt::format("constexpr u{} {} = {:#x};", 8 * count * size_of(element_), name,
                          std::bit_cast<u64>(bytes)));
}

Constants& Constants::macro(std::string_view name, std::string_view text) {
  return line(fmt::format("#define {} {}", name, text));
}

Constants& Constants::line(std::string_view text) {
  text_.append(text).push_back('\n');
  return *this;
}

Reducer reducer_of(const WindowProblem& problem) {
  const DType dtype = problem.dtype;
  if (problem.op == WindowOp::max) {
    return extreme(dtype, true, problem.indices != IndexKind::none, has_long_axes(problem));
  }
  const bool is_long = problem.max_taps() > kShortSum;
  if (problem.op == WindowOp::average) return sum(dtype, 0, is_long);
  if (problem.p == 1) return sum(dtype, 1, is_long);
  // The square of any narrower float fits f64, and that of an f16 fits f32.
  if (problem.p == 2 && dtype != DType::f64) return sum(dtype, 2, is_long || dtype != DType::f16);
  const DType real = is_long || dtype == DType::f64 ? DType::f64 : DType::f32;
  return {.type = fmt::format("Norm<Value, {}, Exponent>", type_of(real)),
          .state_bytes = 2 * size_of(real),
          .is_costly = true};
}

Reducer reducer_of(const SequenceProblem& problem) {
  using enum SequenceReduction;
  const i64 rows = problem.offsets.rows();
  if (problem.reduce == sum || problem.reduce == average || problem.reduce == sqrt) {
    return gpu::sum(problem.dtype, 0, rows > kShortSum);
  }
  // The first or last row is the maximum of that row alone.
  return extreme(problem.dtype, problem.reduce != min, problem.indices,
                 std::max(rows, problem.width) >= kLongAxis);
}

std::optional<Windows> windows_of(const Problem& problem) {
  const auto* given = std::get_if<WindowProblem>(&problem);
  if (given == nullptr) return std::nullopt;
  Windows windows{*given};
  if (given->op == WindowOp::max && given->indices == IndexKind::none &&
      size_of(given->dtype) == 2 && inner_channels(*given) % 2 == 0) {
    windows.pairs_of = std::exchange(windows.dtype, DType::f32);
    windows.channels /= 2;
  }
  return windows;
}

Constants constants_of(const Windows& problem) {
  Constants constants(problem.pairs_of.value_or(problem.dtype), problem.pairs_of.has_value());
  const IndexKind kind = problem.indices;
  constants.line(spec_of("Depth", problem.axes[0]))
      .line(spec_of("Height", problem.axes[1]))
      .line(spec_of("Width", problem.axes[2]))
      .line(fmt::format("struct Exponent {{\n  static constexpr double value = {:.17e};\n}};",
                        problem.p))
      .line(fmt::format("constexpr i64 kChannels = {};", inner_channels(problem)))
      .number("kPlanesPerImage", problem.channels / inner_channels(problem))
      .flag("kLongAxes", has_long_axes(problem))
      .flag("kIndexesWindow", kind == IndexKind::window)
      .flag("kIndexesTensor", kind == IndexKind::tensor || kind == IndexKind::tensor_column_major)
      .flag("kIndexesColumnMajor", kind == IndexKind::tensor_column_major);
  add_average(constants, problem);
  add_reducer(constants, reducer_of(problem), kind != IndexKind::none, problem.index_dtype);
  return constants;
}

Constants constants_of(const SequenceProblem& problem) {
  Constants constants(problem.dtype);
  constants.number("kChannels", problem.width)
      .flag("kLongAxes", std::max(problem.offsets.rows(), problem.width) >= kLongAxis)
      .flag("kDividesByLength", problem.reduce == SequenceReduction::average)
      .flag("kDividesByRoot", problem.reduce == SequenceReduction::sqrt)
      .flag("kTakesFirst", problem.reduce == SequenceReduction::first)
      .flag("kTakesLast", problem.reduce == SequenceReduction::last)
      .element_bits("kPadBits", problem.pad_value);
  add_reducer(constants, reducer_of(problem), problem.indices, problem.index_dtype);
  return constants;
}

i64 inner_channels(const WindowProblem& problem) {
  return problem.layout == Layout::channels_last ? problem.channels : 1;
}

i64 planes_of(const WindowProblem& problem) {
  return problem.batch * (problem.channels / inner_channels(problem));
}

bool is_global(const WindowProblem& problem) {
  return std::all_of(problem.axes.begin(), problem.axes.end(),
                     [](const Axis& axis) { return axis.is_global(); });
}

}  // namespace pooltune::gpu
