#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <string>
#include <vector>

#include "kernels/base/arithmetic.h"

namespace pooltune::onnx_import {

using Shape = std::vector<i64>;

// Why a tensor's shape is unknown.
struct Gap {
  std::string text;
  bool is_dynamic_input = false;  // the text then ends with the flag that fixes it
};

// What is known of a tensor.
struct Fact {
  int element = onnx::TensorProto::UNDEFINED;
  std::optional<Shape> shape;
  // Of a small constant, which may be another node's pads, scales or sizes.
  std::optional<std::vector<i64>> integers;
  std::optional<std::vector<float>> floats;
  Gap gap;
};

// No shape or list of pads is longer, and weights are of no use.
inline constexpr i64 kLongestConstant = 64;

// Whether a tensor of this shape has that many elements.
bool holds(const Shape& shape, size_t elements);
Fact fact_of(const onnx::TensorProto& tensor);

// A node, with what is known of its inputs.
struct Node {
  const onnx::NodeProto& proto;
  i64 opset = 0;                    // of the standard domain
  std::vector<const Fact*> inputs;  // null for one that is left out

  bool is_standard() const { return proto.domain().empty() || proto.domain() == "ai.onnx"; }
  const Fact* input(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }

  const onnx::AttributeProto* attribute(std::string_view name) const;
  i64 integer(std::string_view name, i64 otherwise) const;
  std::vector<i64> integers(std::string_view name, std::vector<i64> otherwise) const;
  std::string text(std::string_view name, const std::string& otherwise) const;
};

}  // namespace pooltune::onnx_import
