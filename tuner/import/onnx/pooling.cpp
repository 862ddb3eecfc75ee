#include "tuner/import/onnx/pooling.h"

#include <set>

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/config/suggestion.h"

namespace pooltune::onnx_import {
namespace {

const std::map<std::string, std::string> kOperators{
    {"MaxPool", "max_pool"},       {"AveragePool", "avg_pool"},       {"LpPool", "lp_pool"},
    {"GlobalMaxPool", "max_pool"}, {"GlobalAveragePool", "avg_pool"}, {"GlobalLpPool", "lp_pool"},
    {"RoiAlign", "roi_align"}};

const std::set<std::string> kAttributes{"auto_pad",
                                        "ceil_mode",
                                        "coordinate_transformation_mode",
                                        "dilations",
                                        "kernel_shape",
                                        "count_include_pad",
                                        "output_height",
                                        "output_width",
                                        "mode",
                                        "p",
                                        "pads",
                                        "sampling_ratio",
                                        "spatial_scale",
                                        "strides",
                                        "storage_order"};

const std::map<int, std::string> kTypes{
    {onnx::TensorProto::FLOAT, "f32"},   {onnx::TensorProto::DOUBLE, "f64"},
    {onnx::TensorProto::FLOAT16, "f16"}, {onnx::TensorProto::BFLOAT16, "bf16"},
    {onnx::TensorProto::INT8, "i8"},     {onnx::TensorProto::UINT8, "u8"}};

const Shape& shape_of_input(const Node& node, size_t index) {
  if (node.input(index) == nullptr) throw InputError("it lacks input {}", index + 1);
  return *node.input(index)->shape;
}

// ONNX lists the beginnings of all axes, and then their ends.
Json padding_of(const Node& node, size_t rank) {
  if (const std::string mode = node.text("auto_pad", "NOTSET"); mode != "NOTSET") return mode;
  const std::vector<i64> pads = node.integers("pads", std::vector<i64>(2 * rank));
  if (pads.size() != 2 * rank) throw InputError("pads must have {} numbers", 2 * rank);
  Json padding = Json::array();
  for (size_t axis = 0; axis < rank; ++axis) padding.push_back({pads[axis], pads[rank + axis]});
  return padding;
}

void add_windows(const Node& node, Json& config) {
  const size_t rank = std::max<size_t>(shape_of_input(node, 0).size(), 2) - 2;
  const std::vector<i64> ones(rank, 1);
  config["kernel"] = node.integers("kernel_shape", {});
  config["stride"] = node.integers("strides", ones);
  config["dilation"] = node.integers("dilations", ones);
  config["padding"] = padding_of(node, rank);
  config["ceil_mode"] = node.integer("ceil_mode", 0) != 0;
  if (node.integer("count_include_pad", 0) != 0) config["count_include_pad"] = true;
  if (node.proto.output_size() > 1 && !node.proto.output(1).empty())
    config["indices"] = node.integer("storage_order", 0) == 0 ? "tensor" : "tensor_column_major";
}

void add_boxes(const Node& node, Json& config) {
  const Shape& boxes = shape_of_input(node, 1);
  if (boxes.size() != 2) throw InputError("its boxes must have 2 axes");
  config["rois"] = boxes[0];
  config["output_size"] = {node.integer("output_height", 1), node.integer("output_width", 1)};
  config["sampling_ratio"] = node.integer("sampling_ratio", 0);
  if (const auto* scale = node.attribute("spatial_scale")) config["spatial_scale"] = scale->f();
  // The attribute came with opset 16, and its default is not what earlier opsets do.
  const std::string before = node.opset >= 16 ? "half_pixel" : "output_half_pixel";
  config["aligned"] = node.text("coordinate_transformation_mode", before) == "half_pixel";
}

// For f32 data.
Json config_of(const Node& node) {
  for (const onnx::AttributeProto& attribute : node.proto.attribute()) {
    if (!kAttributes.contains(attribute.name()))
      throw InputError("its attribute {:.60} is unknown", attribute.name());
  }
  const std::string& op = node.proto.op_type();
  Json config{{"op", kOperators.at(op)}, {"shape", shape_of_input(node, 0)}};
  if (op == "RoiAlign") {
    add_boxes(node, config);
  } else if (op.starts_with("Global")) {
    config["global"] = true;
  } else {
    add_windows(node, config);
  }
  // A float in opset 1, and an integer since.
  if (const auto* p = node.attribute("p"))
    config["p"] = p->has_f() ? p->f() : static_cast<double>(p->i());
  return config;
}

}  // namespace

bool is_pooling(const onnx::NodeProto& proto) {
  const std::string op = lower_case(proto.op_type());
  return op.find("pool") != std::string::npos || op.find("roialign") != std::string::npos;
}

bool is_known_pooling(const Node& node) {
  return node.is_standard() && kOperators.contains(node.proto.op_type());
}

void list_if_global_pooling(const Node& node, const std::string& place, Imported& imported) {
  const std::string& op = node.proto.op_type();
  if ((op != "ReduceMean" && op != "ReduceMax") || node.input(0) == nullptr) return;
  const Shape& shape = *node.input(0)->shape;
  const i64 rank = std::ssize(shape);
  const bool has_axes_input = node.input(1) != nullptr && node.input(1)->integers;
  std::set<i64> axes;
  for (const i64 axis : has_axes_input ? *node.input(1)->integers : node.integers("axes", {}))
    axes.insert(axis < 0 ? axis + rank : axis);
  // With one spatial axis it would more likely be part of a normalisation.
  if (rank < 4 || std::ssize(axes) != rank - 2 || *axes.begin() != 2) return;
  const Json config{
      {"op", op == "ReduceMax" ? "max_pool" : "avg_pool"}, {"shape", shape}, {"global", true}};
  imported.skip(place, "it is no pooling operator, but has the effect of " + json_text(config));
}

std::vector<Fact> import_pooling(const Node& node, const std::string& place, Imported& imported) {
  Json config = config_of(node);
  const Shape shape = operands_of(read_problem(config))[Role::output].shape;
  const int element = node.input(0)->element;
  if (node.text("mode", "avg") != "avg") {
    imported.skip(place,
                  "ONNX's mode=max takes the largest weighted corner of each sample, which is not "
                  "the function that roi_align computes");
  } else if (element == onnx::TensorProto::UNDEFINED) {
    imported.skip(place, "the file does not record the type of its input");
  } else if (!kTypes.contains(element)) {
    imported.skip(place, fmt::format("no kernel takes its element type, number {} {}", element,
                                     onnx::TensorProto::DataType_Name(element)));
  } else {
    config["dtype"] = kTypes.at(element);
    imported.add(place, node.proto.name(), config);
  }
  return {{element, shape}, {onnx::TensorProto::INT64, shape}};
}

}  // namespace pooltune::onnx_import
