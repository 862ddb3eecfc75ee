#include "tuner/import/onnx/inference.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <set>

#include "kernels/base/error.h"

namespace pooltune::onnx_import {
namespace {

// Up to this opset, an operator's shapes have changed only through new attributes and inputs, but
// for the default axis of DFT and the type of DequantizeLinear.
constexpr i64 kNewestComparedOpset = 27;

i64 library_opset() {
  return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
}

void set_integers(onnx::NodeProto& proto, const std::string& name, const std::vector<i64>& values) {
  onnx::AttributeProto& attribute = *proto.add_attribute();
  attribute.set_name(name);
  attribute.set_type(onnx::AttributeProto::INTS);
  attribute.mutable_ints()->Add(values.begin(), values.end());
}

// Whether a newer attribute leaves the shapes as they would be without it.
bool changes_no_shape(const Node& node, const std::string& name) {
  static const std::set<std::string> kAboutValues{"antialias", "block_size", "output_dtype",
                                                  "precision", "round_mode", "saturate",
                                                  "stash_type"};
  if (name == "keep_aspect_ratio_policy") return node.text(name, "stretch") == "stretch";
  if (name == "noop_with_empty_axes") return node.integer(name, 0) == 0;
  // Without it Split makes equal parts, and refuses an axis that has none.
  if (name == "num_outputs") return node.integer(name, 0) == node.proto.output_size();
  return kAboutValues.contains(name);
}

// Rewrites a node of a later opset for the library's `schema`. Gives false if that cannot be done.
bool lower(const Node& node, const onnx::OpSchema& schema, onnx::NodeProto& proto) {
  if (node.opset > kNewestComparedOpset || proto.op_type() == "DFT") return false;
  proto.clear_attribute();
  for (const onnx::AttributeProto& attribute : node.proto.attribute()) {
    if (schema.attributes().contains(attribute.name())) {
      *proto.add_attribute() = attribute;
    } else if (!changes_no_shape(node, attribute.name())) {
      return false;
    }
  }
  if (proto.op_type().starts_with("Reduce") && schema.max_input() == 1 &&
      node.input(1) != nullptr && node.input(1)->integers) {
    set_integers(proto, "axes", *node.input(1)->integers);
    proto.mutable_input()->RemoveLast();
  }
  while (proto.input_size() > 0 && proto.input().rbegin()->empty())
    proto.mutable_input()->RemoveLast();
  return proto.input_size() <= schema.max_input();
}

void declare_input(onnx::GraphProto& graph, const std::string& name, const Fact& fact) {
  onnx::ValueInfoProto& input = *graph.add_input();
  input.set_name(name);
  onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(fact.element);
  onnx::TensorShapeProto& shape = *type.mutable_shape();
  for (const i64 extent : *fact.shape) shape.add_dim()->set_dim_value(extent);
  if (!fact.integers && !fact.floats) return;
  onnx::TensorProto& constant = *graph.add_initializer();
  constant.set_name(name);
  constant.set_data_type(fact.element);
  constant.mutable_dims()->Add(fact.shape->begin(), fact.shape->end());
  if (fact.floats) {
    constant.mutable_float_data()->Add(fact.floats->begin(), fact.floats->end());
  } else if (fact.element == onnx::TensorProto::INT32) {
    constant.mutable_int32_data()->Add(fact.integers->begin(), fact.integers->end());
  } else {
    constant.mutable_int64_data()->Add(fact.integers->begin(), fact.integers->end());
  }
}

// A model of the one node, so that the library sees no other that it might misread.
onnx::ModelProto model_of(const Node& node) {
  const std::string& op = node.proto.op_type();
  const i64 opset = std::min(node.opset, library_opset());
  const onnx::OpSchema* schema =
      node.is_standard() ? onnx::OpSchemaRegistry::Schema(op, static_cast<int>(opset)) : nullptr;
  onnx::ModelProto model;
  model.set_ir_version(onnx::IR_VERSION);
  model.add_opset_import()->set_version(opset);
  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::NodeProto& proto = *graph.add_node() = node.proto;
  proto.clear_domain();
  if (schema == nullptr || (node.opset > opset && !lower(node, *schema, proto))) {
    throw InputError("the ONNX library, of opset {}, does not know this form of it",
                     library_opset());
  }
  if (proto.input_size() < schema->min_input() || proto.output_size() < schema->min_output())
    throw InputError("it lacks an input or an output");
  std::set<std::string> declared{""};
  for (int i = 0; i < proto.input_size(); ++i) {
    if (declared.insert(proto.input(i)).second)
      declare_input(graph, proto.input(i), *node.input(i));
  }
  return model;
}

Fact fact_of_type(const onnx::TypeProto::Tensor& type) {
  Fact fact{type.elem_type()};
  if (!type.has_shape()) return fact;
  Shape shape;
  for (const auto& dim : type.shape().dim()) {
    if (!dim.has_dim_value() || dim.dim_value() < 0) return fact;
    shape.push_back(dim.dim_value());
  }
  fact.shape = std::move(shape);
  return fact;
}

// Later opsets let the two quantisation operators give other types.
int element_of_result(const Node& node, int inferred) {
  if (const i64 asked = node.integer("output_dtype", 0); asked != 0) return static_cast<int>(asked);
  const bool follows_scale = node.proto.op_type() == "DequantizeLinear" && node.input(1) != nullptr;
  return follows_scale ? node.input(1)->element : inferred;
}

}  // namespace

std::vector<Fact> infer_outputs(const Node& node) {
  onnx::ModelProto model = model_of(node);
  try {
    onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                       onnx::ShapeInferenceOptions(false, /*strict_mode_val=*/1));
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    throw InputError("the ONNX library says: {:.200}", message.substr(0, message.find('\n')));
  }
  std::vector<Fact> outputs(node.proto.output_size());
  for (const onnx::ValueInfoProto& value : model.graph().value_info()) {
    for (int i = 0; i < node.proto.output_size(); ++i) {
      if (node.proto.output(i) == value.name())
        outputs[i] = fact_of_type(value.type().tensor_type());
    }
  }
  if (!outputs.empty()) outputs[0].element = element_of_result(node, outputs[0].element);
  return outputs;
}

}  // namespace pooltune::onnx_import
