#pragma once

#include "tuner/import/imported.h"
#include "tuner/import/onnx/node.h"

namespace pooltune::onnx_import {

// Also those that we have no kernel for, so that they are listed.
bool is_pooling(const onnx::NodeProto& proto);
bool is_known_pooling(const Node& node);

// PyTorch writes global pooling as a ReduceMean or ReduceMax over the spatial axes. Lists such a
// node, whose inputs have shapes, with the config that would tune it.
void list_if_global_pooling(const Node& node, const std::string& place, Imported& imported);

// Adds a known pooling node whose inputs have shapes, or skips it with the reason. Gives its
// outputs, by our own arithmetic: the library's differs between releases. Throws InputError if they
// cannot be told.
std::vector<Fact> import_pooling(const Node& node, const std::string& place, Imported& imported);

}  // namespace pooltune::onnx_import
