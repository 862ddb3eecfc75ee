#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kernels/problem/problem.h"
#include "tuner/results/record.h"

// Pieces of generated C and C++.
namespace pooltune {

bool is_identifier(std::string_view text);
// Lower-case letters and digits, with one _ for each run of anything else between them.
std::string identifier_from(std::string_view text);
// Any text as one line of ASCII in quotes, which is also safe at the end of a // comment.
std::string c_literal(std::string_view text);
// The first comment of a file: which version wrote it, and for which devices.
std::string provenance(std::string_view format, std::span<const Record* const> records);

}  // namespace pooltune
