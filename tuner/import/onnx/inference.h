#pragma once

#include "tuner/import/onnx/node.h"

namespace pooltune::onnx_import {

// What the ONNX library infers of a node's outputs, from inputs whose shapes are all known. A node
// of a later opset than the library's is inferred only if it can be written in the library's.
// Throws InputError, with the reason, otherwise.
std::vector<Fact> infer_outputs(const Node& node);

// Adds the values of a constant, or of arithmetic on shapes, to the fact of the first output.
void fold_constants(const Node& node, Fact& output);

}  // namespace pooltune::onnx_import
