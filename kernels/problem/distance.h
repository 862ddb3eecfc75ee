#pragma once

#include <string>

#include "kernels/problem/problem.h"

namespace pooltune {

// Problems are kin if the same kernels serve them: one operator, type and layout, and so on.
std::string kinship_of(const Problem& problem);

// Where a problem lies among its kin, for choosing a schedule.
using Coordinates = std::vector<float>;
Coordinates coordinates_of(const Problem& problem);

// In doublings; 0 for equal problems.
float distance(const Coordinates& a, const Coordinates& b);

// Past this, another problem's winner is a worse guess than the default.
inline constexpr float kFarthestNeighbour = 4;

}  // namespace pooltune
