#pragma once

#include <string>

#include "kernels/problem/problem.h"

namespace pooltune {

// Problems are kin if the same kernels serve them: one operator, type and layout, and so on.
std::string kinship_of(const Problem& problem);

// How unlike two problems of one kinship are for choosing a schedule, in doublings; 0 if equal.
double distance(const Problem& a, const Problem& b);

}  // namespace pooltune
