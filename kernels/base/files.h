#pragma once

#include <string>
#include <string_view>

#include "kernels/base/arithmetic.h"

namespace pooltune {

// A whole file; "-" is standard input. Throws InputError if it cannot be read or is over the limit.
std::string read_file(const std::string& path, i64 max_bytes);

// Writes a file whole or not at all: the old one stays until the new one is complete. Throws
// StorageError.
void write_file(const std::string& path, std::initializer_list<std::string_view> parts);

// Throws now what `write_file` would throw after the work is done, as far as that can be foreseen.
void check_writable(const std::string& path);

// Whether two paths lead to one file, be it there yet or not.
bool is_same_file(const std::string& a, const std::string& b);

}  // namespace pooltune
