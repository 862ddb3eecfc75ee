#pragma once

#include <pooltune/problem.h>
#include <string>

#include "kernels/problem/problem.h"

namespace pooltune {

// Problems are kin if the same kernels serve them: one operator, type and layout, and so on. The
// database files records under this text.
std::string kinship_of(const Problem& problem);

// How unlike two problems are for choosing a schedule, in doublings: 0 for equal ones, and at least
// `enough` for ones that are not kin. It stops counting there. Tables are searched with it, so it
// is quick, and takes any values.
float distance(const pooltune_problem& a, const pooltune_problem& b, float enough);

// Whether one record serves both. For sequences that takes their number and typical length.
bool is_same_for_tuning(const Problem& a, const Problem& b);

// The largest power of two up to the mean length.
i64 typical_length(const Offsets& offsets);

}  // namespace pooltune
