#include "tuner/import/onnx/records.h"

namespace pooltune::onnx_import {
namespace {

// Some exporters write −1 for a dynamic axis.
bool is_fixed(const onnx::TensorShapeProto::Dimension& dim) {
  return dim.has_dim_value() && dim.dim_value() >= 0;
}

}  // namespace

void Records::add(const onnx::GraphProto& graph) {
  for (const auto* values : {&graph.value_info(), &graph.output(), &graph.input()}) {
    for (const onnx::ValueInfoProto& value : *values) {
      if (value.type().tensor_type().has_shape() || shape_of(value.name()) == nullptr)
        types_[value.name()] = &value.type().tensor_type();
    }
  }
}

const onnx::TensorShapeProto* Records::shape_of(const std::string& tensor) const {
  const auto found = types_.find(tensor);
  return found != types_.end() && found->second->has_shape() ? &found->second->shape() : nullptr;
}

Fact Records::fact_of(const std::string& tensor) const {
  if (!types_.contains(tensor)) return {};
  Fact fact{types_.at(tensor)->elem_type()};
  if (shape_of(tensor) == nullptr) return fact;
  Shape shape;
  for (const auto& dim : shape_of(tensor)->dim()) {
    const auto symbol = symbols_.find(dim.dim_param());
    if (!is_fixed(dim) && (symbol == symbols_.end() || !symbol->second)) return fact;
    shape.push_back(is_fixed(dim) ? dim.dim_value() : *symbol->second);
  }
  fact.shape = std::move(shape);
  return fact;
}

bool Records::allows(const std::string& tensor, const Shape& shape) const {
  const onnx::TensorShapeProto* recorded = shape_of(tensor);
  return recorded == nullptr || std::equal(shape.begin(), shape.end(), recorded->dim().begin(),
                                           recorded->dim().end(), [](i64 extent, const auto& dim) {
                                             return !is_fixed(dim) || dim.dim_value() == extent;
                                           });
}

void Records::learn(const std::string& tensor, const Shape& shape) {
  const onnx::TensorShapeProto* recorded = shape_of(tensor);
  if (recorded == nullptr || !allows(tensor, shape)) return;
  for (int axis = 0; axis < recorded->dim_size(); ++axis) {
    const std::string& name = recorded->dim(axis).dim_param();
    if (name.empty() || name == "?") continue;
    std::optional<i64>& value = symbols_.try_emplace(name, shape[axis]).first->second;
    if (value != shape[axis]) value.reset();
  }
}

std::string Records::describe(const std::string& tensor) const {
  if (shape_of(tensor) == nullptr) return "of unknown rank";
  std::string text;
  for (const auto& dim : shape_of(tensor)->dim()) {
    const std::string symbol = dim.dim_param().empty() ? "?" : dim.dim_param();
    text += (text.empty() ? "" : ", ") + (is_fixed(dim) ? std::to_string(dim.dim_value()) : symbol);
  }
  return '[' + text + ']';
}

std::string Records::example(const std::string& tensor) const {
  const onnx::TensorShapeProto* recorded = shape_of(tensor);
  if (recorded == nullptr) return "1x3x224x224";
  std::string text;
  for (int axis = 0; axis < recorded->dim_size(); ++axis) {
    const auto& dim = recorded->dim(axis);
    const i64 usual = axis == 0 ? 1 : (axis == 1 ? 3 : 224);
    text += (axis == 0 ? "" : "x") + std::to_string(is_fixed(dim) ? dim.dim_value() : usual);
  }
  return text;
}

}  // namespace pooltune::onnx_import
