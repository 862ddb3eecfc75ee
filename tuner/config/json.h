#pragma once

#include <nlohmann/json.hpp>

namespace pooltune {

// Keeps keys in the order they were set, so that output reads well and is repeatable.
using Json = nlohmann::ordered_json;

}  // namespace pooltune
