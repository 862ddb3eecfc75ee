#include <algorithm>
#include <limits>
#include <set>

#include "tuner/import/onnx/inference.h"

// Exporters compute the arguments of Reshape, Slice and Resize from other tensors' shapes.
namespace pooltune::onnx_import {
namespace {

using Values = std::vector<i64>;

// ONNX counts a negative position from the end, and clamps.
Values slice(const Values& values, i64 begin, i64 end) {
  const i64 size = std::ssize(values);
  const auto place = [&](i64 at) { return std::clamp<i64>(at < 0 ? at + size : at, 0, size); };
  return {values.begin() + place(begin), values.begin() + std::max(place(begin), place(end))};
}

std::optional<Values> gather(const Values& values, const Values& places) {
  Values gathered;
  for (const i64 place : places) {
    if (place < -std::ssize(values) || place >= std::ssize(values)) return std::nullopt;
    gathered.push_back(values[place < 0 ? place + values.size() : place]);
  }
  return gathered;
}

std::optional<i64> calculate(const std::string& op, i64 a, i64 b) {
  i64 result = 0;
  if (op == "Add" && !__builtin_add_overflow(a, b, &result)) return result;
  if (op == "Sub" && !__builtin_sub_overflow(a, b, &result)) return result;
  if (op == "Mul" && !__builtin_mul_overflow(a, b, &result)) return result;
  if (op == "Div" && a >= 0 && b > 0) return a / b;
  if (op == "Mod" && a >= 0 && b > 0) return a % b;
  return std::nullopt;
}

std::optional<Values> calculate(const std::string& op, const Values& a, const Values& b) {
  if (a.empty() || b.empty()) return std::nullopt;
  Values results;
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    const std::optional<i64> result = calculate(op, a[i % a.size()], b[i % b.size()]);
    if (!result) return std::nullopt;
    results.push_back(*result);
  }
  return results;
}

// From inputs that are all known integers, in at most one axis.
std::optional<Values> evaluate(const Node& node, const std::vector<Values>& inputs) {
  static const std::set<std::string> kKeepValues{"Cast", "Identity", "Reshape", "Squeeze",
                                                 "Unsqueeze"};
  const std::string& op = node.proto.op_type();
  if (kKeepValues.contains(op)) return inputs[0];
  if (op == "Concat") {
    Values all;
    for (const Values& part : inputs) all.insert(all.end(), part.begin(), part.end());
    return all;
  }
  if (inputs.size() == 2)
    return op == "Gather" ? gather(inputs[0], inputs[1]) : calculate(op, inputs[0], inputs[1]);
  if (op != "Slice" || (inputs.size() > 4 && inputs[4] != Values{1})) return std::nullopt;
  const Values begin = inputs.size() > 2 ? inputs[1] : node.integers("starts", {});
  const Values end = inputs.size() > 2 ? inputs[2] : node.integers("ends", {});
  if (begin.size() != 1 || end.size() != 1) return std::nullopt;
  return slice(inputs[0], begin[0], end[0]);
}

std::optional<Values> integers_of(const Node& node) {
  if (node.proto.op_type() == "Constant") {
    if (node.attribute("value_int") != nullptr) return Values{node.integer("value_int", 0)};
    return node.integers("value_ints", {});
  }
  if (node.input(0) == nullptr) return std::nullopt;
  if (node.proto.op_type() == "Shape") {
    return slice(*node.input(0)->shape, node.integer("start", 0),
                 node.integer("end", std::numeric_limits<i64>::max()));
  }
  std::vector<Values> inputs;
  for (const Fact* input : node.inputs) {
    if (input != nullptr && (!input->integers || input->shape->size() > 1)) return std::nullopt;
    inputs.push_back(input != nullptr ? *input->integers : Values{});
  }
  return evaluate(node, inputs);
}

}  // namespace

void fold_constants(const Node& node, Fact& output) {
  if (!output.shape) return;
  if (node.proto.op_type() == "Identity") output = *node.input(0);
  if (output.element == onnx::TensorProto::INT64 || output.element == onnx::TensorProto::INT32) {
    const std::optional<Values> values = integers_of(node);
    if (values && values->size() <= kLongestConstant && holds(*output.shape, values->size()))
      output.integers = values;
  } else if (const onnx::AttributeProto* floats = node.attribute("value_floats")) {
    output.floats.emplace(floats->floats().begin(), floats->floats().end());
  }
}

}  // namespace pooltune::onnx_import
