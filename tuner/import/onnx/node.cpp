#include "tuner/import/onnx/node.h"

#include <cstring>

namespace pooltune::onnx_import {
namespace {

// Nothing if the data is in another file, or not of the tensor's size. Raw data is little-endian.
template <class Stored, class Wanted, class Field>
std::optional<std::vector<Wanted>> values_of(const onnx::TensorProto& tensor, const Field& field) {
  const std::string& raw = tensor.raw_data();
  const size_t count = raw.empty() ? field.size() : raw.size() / sizeof(Stored);
  if (count > kLongestConstant || !holds({tensor.dims().begin(), tensor.dims().end()}, count))
    return std::nullopt;
  if (raw.empty() || count == 0) return std::vector<Wanted>(field.begin(), field.begin() + count);
  std::vector<Stored> stored(count);
  std::memcpy(stored.data(), raw.data(), count * sizeof(Stored));
  return std::vector<Wanted>(stored.begin(), stored.end());
}

}  // namespace

bool holds(const Shape& shape, size_t elements) {
  double product = 1;
  for (const i64 extent : shape) product *= static_cast<double>(extent);
  return product == static_cast<double>(elements);
}

Fact fact_of(const onnx::TensorProto& tensor) {
  Fact fact{tensor.data_type(), Shape(tensor.dims().begin(), tensor.dims().end())};
  if (fact.element == onnx::TensorProto::INT64)
    fact.integers = values_of<i64, i64>(tensor, tensor.int64_data());
  if (fact.element == onnx::TensorProto::INT32)
    fact.integers = values_of<std::int32_t, i64>(tensor, tensor.int32_data());
  if (fact.element == onnx::TensorProto::FLOAT)
    fact.floats = values_of<float, float>(tensor, tensor.float_data());
  return fact;
}

const onnx::AttributeProto* Node::attribute(std::string_view name) const {
  for (const onnx::AttributeProto& each : proto.attribute()) {
    if (each.name() == name) return &each;
  }
  return nullptr;
}

i64 Node::integer(std::string_view name, i64 otherwise) const {
  const onnx::AttributeProto* found = attribute(name);
  return found != nullptr ? found->i() : otherwise;
}

std::vector<i64> Node::integers(std::string_view name, std::vector<i64> otherwise) const {
  const onnx::AttributeProto* found = attribute(name);
  if (found == nullptr || found->ints().empty()) return otherwise;
  return {found->ints().begin(), found->ints().end()};
}

std::string Node::text(std::string_view name, const std::string& otherwise) const {
  const onnx::AttributeProto* found = attribute(name);
  return found != nullptr && !found->s().empty() ? found->s() : otherwise;
}

}  // namespace pooltune::onnx_import
