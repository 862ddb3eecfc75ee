#include "tuner/config/problem_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "kernels/base/error.h"
#include "kernels/problem/distance.h"
#include "tuner/config/json.h"
#include "tuner/config/spellings.h"

namespace pooltune {
namespace {

using spellings::text_of;

// "true" and "false" are spelt as JSON's own.
Json word(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  return text;
}

// JSON has no numbers for these, so configs write them as text.
Json number(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "nan" : (value > 0 ? "inf" : "-inf");
}

std::span<const Axis> axes_of(const WindowProblem& problem) {
  return std::span(problem.axes).last(problem.rank);
}

std::vector<i64> per_axis(const WindowProblem& problem, i64 Axis::*member) {
  std::vector<i64> values;
  for (const Axis& axis : axes_of(problem)) values.push_back(axis.*member);
  return values;
}

bool gives(const AxisSpec& spec, const Axis& axis) {
  try {
    return sliding_axis(spec) == axis;
  } catch (const InputError&) {
    return false;
  }
}

// Each axis's [begin, end] padding, if these modes can express the problem.
std::optional<Json> padding_under(const WindowProblem& problem, CeilMode mode, Counting counting) {
  Json padding = Json::array();
  for (const Axis& axis : axes_of(problem)) {
    AxisSpec spec{axis.in,        axis.kernel, axis.stride, axis.dilation, PaddingMode::given,
                  axis.pad_begin, 0,           mode,        counting};
    const i64 overhang = std::max<i64>(axis.reach() - axis.in, 0);
    const std::array ends{axis.pad_begin, overhang, overhang + 1, axis.counted_end - axis.in};
    const auto* end = std::find_if(ends.begin(), ends.end(), [&](i64 candidate) {
      spec.pad_end = candidate;
      return gives(spec, axis);
    });
    if (end == ends.end()) return std::nullopt;
    padding.push_back({axis.pad_begin, *end});
  }
  return padding;
}

// Paddle's CPU divisor is the one thing that the core keys cannot always say.
Json paddle_config(const WindowProblem& problem) {
  const bool is_3d = problem.rank == 3;
  const bool last = problem.layout == Layout::channels_last;
  Json paddings = Json::array();
  const Json pairs = padding_under(problem, CeilMode::floor, Counting::begin_mirrored).value();
  for (const Json& pair : pairs) paddings.insert(paddings.end(), pair.begin(), pair.end());
  Json config{{"op", is_3d ? "paddle.pool3d" : "paddle.pool2d"},
              {"shape", operands_of(problem)[Role::input].shape},
              {"data_format", is_3d ? (last ? "NDHWC" : "NCDHW") : (last ? "NHWC" : "NCHW")},
              {"dtype", name_of(problem.dtype)},
              {"pooling_type", "avg"},
              {"kernel_size", per_axis(problem, &Axis::kernel)},
              {"strides", per_axis(problem, &Axis::stride)},
              {"paddings", paddings},
              {"exclusive", false}};
  return config;
}

bool add_sliding_window(const WindowProblem& problem, Json& config) {
  for (const CeilMode mode : {CeilMode::floor, CeilMode::ceil, CeilMode::keep}) {
    for (const Counting counting : {Counting::input, Counting::padded, Counting::full}) {
      const std::optional<Json> padding = padding_under(problem, mode, counting);
      if (!padding) continue;
      config["kernel"] = per_axis(problem, &Axis::kernel);
      config["stride"] = per_axis(problem, &Axis::stride);
      const std::vector<i64> dilation = per_axis(problem, &Axis::dilation);
      if (dilation != std::vector<i64>(problem.rank, 1)) config["dilation"] = dilation;
      if (*padding != Json(problem.rank, Json{0, 0})) config["padding"] = *padding;
      if (mode != CeilMode::floor) config["ceil_mode"] = word(text_of(spellings::kCeilModes, mode));
      if (counting != Counting::input) {
        config["count_include_pad"] = word(text_of(spellings::kCountings, counting));
      }
      return true;
    }
  }
  return false;
}

Json config_of(const WindowProblem& problem) {
  Json config{{"op", text_of(spellings::kWindowOps, problem.op)},
              {"shape", operands_of(problem)[Role::input].shape},
              {"layout", name_of(problem.layout)},
              {"dtype", name_of(problem.dtype)}};
  const auto axes = axes_of(problem);
  if (std::all_of(axes.begin(), axes.end(), [](const Axis& a) { return a == global_axis(a.in); })) {
    config["global"] = true;
  } else if (std::any_of(axes.begin(), axes.end(), [](const Axis& a) { return a.adaptive; })) {
    for (const Axis& axis : axes) config["output_size"].push_back(std::max<i64>(axis.out, 1));
  } else if (!add_sliding_window(problem, config)) {
    return paddle_config(problem);
  }
  if (problem.divisor != 0) config["divisor"] = problem.divisor;
  if (problem.rounding != Rounding::half_even) {
    config["rounding"] = text_of(spellings::kRoundings, problem.rounding);
  }
  if (problem.op == WindowOp::lp) config["p"] = problem.p;
  if (problem.indices != IndexKind::none) {
    config["indices"] = text_of(spellings::kIndexKinds, problem.indices);
    config["index_dtype"] = name_of(problem.index_dtype);
  }
  return config;
}

Json config_without_offsets(const SequenceProblem& problem) {
  Json config{{"op", "sequence_pool"},
              {"reduce", text_of(spellings::kSequenceReductions, problem.reduce)},
              {"width", problem.width},
              {"dtype", name_of(problem.dtype)}};
  if (problem.pad_value != 0) config["pad_value"] = number(problem.pad_value);
  if (problem.indices) {
    config["indices"] = true;
    config["index_dtype"] = name_of(problem.index_dtype);
  }
  return config;
}

Json config_of(const SequenceProblem& problem) {
  Json config = config_without_offsets(problem);
  if (const auto& lengths = problem.offsets.generator()) {
    config["lengths"] = {{"count", lengths->count},
                         {"min", lengths->min},
                         {"max", lengths->max},
                         {"seed", lengths->seed}};
  } else {
    config["lod"] = problem.offsets.values();
  }
  return config;
}

Json sampling_config(std::string_view op, const Images& images) {
  return {{"op", op},
          {"shape", image_shape(images.layout, images.batch, images.channels,
                                std::array{images.height, images.width})},
          {"layout", name_of(images.layout)},
          {"dtype", name_of(images.dtype)}};
}

Json config_of(const BilinearProblem& problem) {
  Json config = sampling_config("bilinear_sample", problem.images);
  config["points"] = problem.points;
  if (problem.max_y != problem.images.height - 1) config["max_y"] = problem.max_y;
  if (problem.max_x != problem.images.width - 1) config["max_x"] = problem.max_x;
  return config;
}

Json config_of(const RoiAlignProblem& problem) {
  Json config = sampling_config("roi_align", problem.images);
  config["rois"] = problem.rois;
  config["output_size"] = {problem.out_height, problem.out_width};
  config["spatial_scale"] = problem.spatial_scale;
  config["sampling_ratio"] = problem.sampling_ratio;
  config["aligned"] = problem.aligned;
  config["reduce"] = text_of(spellings::kRoiReductions, problem.reduce);
  return config;
}

}  // namespace

Json to_config(const Problem& problem) {
  return std::visit([](const auto& kind) { return config_of(kind); }, problem);
}

std::string to_config_text(const Problem& problem) { return to_config(problem).dump(); }

std::string key_of(const Problem& problem) {
  const auto* sequence = std::get_if<SequenceProblem>(&problem);
  if (sequence == nullptr) return to_config_text(problem);
  Json key = config_without_offsets(*sequence);
  key["sequences"] = sequence->offsets.sequences();
  key["typical_length"] = typical_length(sequence->offsets);
  return key.dump();
}

std::string generated_name(const Problem& problem) {
  if (const auto* sequence = std::get_if<SequenceProblem>(&problem)) {
    return fmt::format("sequence_{}_{}x{}",
                       text_of(spellings::kSequenceReductions, sequence->reduce),
                       sequence->offsets.sequences(), sequence->width);
  }
  const Json config = to_config(problem);
  std::string name = fmt::format("{}_{}", config["op"].get<std::string>(),
                                 fmt::join(operands_of(problem)[Role::input].shape, "x"));
  if (config.contains("global")) name += "_global";
  for (const auto& [key, prefix] :
       {std::pair{"kernel", "k"}, {"stride", "s"}, {"dilation", "d"}, {"output_size", "to"}}) {
    if (!config.contains(key)) continue;
    auto values = config[key].get<std::vector<i64>>();
    if (std::count(values.begin(), values.end(), values[0]) == std::ssize(values)) values.resize(1);
    name += fmt::format("_{}{}", prefix, fmt::join(values, "x"));
  }
  return name;
}

}  // namespace pooltune
