#pragma once

#include <pooltune/pooltune.h>

#include "kernels/problem/problem.h"

// A caller's structs may hold anything, so both throw InputError, naming the member.
namespace pooltune {

// The inverse of to_c, but that sequences get equal lengths.
Problem from_c(const pooltune_problem& problem);
WindowProblem from_c(const pooltune_window& window);

}  // namespace pooltune
