#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace pooltune {

// Keeps keys in the order they were set, so that output reads well and is repeatable.
using Json = nlohmann::ordered_json;

// JSON as people write it, with comments and a byte-order mark. Throws InputError for bad syntax,
// a repeated key, or more nesting or keys than any of our files has.
Json parse_json(std::string_view text);

// Never throws: bytes that are not UTF-8, as a driver's message may have, are replaced.
std::string json_text(const Json& value, int indent = -1);

}  // namespace pooltune
