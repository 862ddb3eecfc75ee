#pragma once

#include <array>
#include <string_view>

#include "kernels/problem/problem.h"

namespace pooltune {

// Test inputs. Each is the same on every run and machine. Workers of any release know them by
// number.
enum class Dataset {
  random,  // finite and of one scale; also what kernels are timed on
  ties,    // a few values, none above zero
  scaled,  // many orders of magnitude, with infinities
  nans,    // NaNs of both signs, in about one window in four
  // Whole windows of one kind of value, however large a window is.
  minus_infinity,
  lowest,  // the type's lowest finite value
  subnormal,
};

inline constexpr std::array kDatasets{Dataset::random,   Dataset::ties,           Dataset::scaled,
                                      Dataset::nans,     Dataset::minus_infinity, Dataset::lowest,
                                      Dataset::subnormal};

std::string_view name_of(Dataset dataset);

inline bool is_uniform(Dataset dataset) { return dataset >= Dataset::minus_infinity; }
// Whether the problem's type has such values, and its operator a meaning for them.
bool applies_to(const Problem& problem, Dataset dataset);

// Writes every operand that the problem reads, in host memory.
void generate_inputs(const Problem& problem, Dataset dataset, const Buffers& host);

}  // namespace pooltune
