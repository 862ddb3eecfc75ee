#pragma once

#include <map>

#include "tuner/import/onnx/node.h"

namespace pooltune::onnx_import {

// The types and shapes that a file records, and the values of the symbols in them.
class Records {
 public:
  void add(const onnx::GraphProto& graph);

  // Without a shape if it has none, or one with a symbol of unknown value.
  Fact fact_of(const std::string& tensor) const;
  // Whether the record allows this shape.
  bool allows(const std::string& tensor, const Shape& shape) const;
  // Takes the values of the record's symbols from the tensor's real shape.
  void learn(const std::string& tensor, const Shape& shape);

  // "[batch, 3, 224, 224]"
  std::string describe(const std::string& tensor) const;
  // "1x3x224x224": a shape that the record allows, for a message.
  std::string example(const std::string& tensor) const;

 private:
  // Null if there is none.
  const onnx::TensorShapeProto* shape_of(const std::string& tensor) const;

  std::map<std::string, const onnx::TypeProto::Tensor*> types_;
  // Nothing for a symbol that has stood for different sizes.
  std::map<std::string, std::optional<i64>> symbols_;
};

}  // namespace pooltune::onnx_import
