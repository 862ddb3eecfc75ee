#pragma once

#include <pooltune/problem.h>

#include "kernels/problem/problem.h"

namespace pooltune {

pooltune_problem to_c(const Problem& problem);

// "cpu", "cuda" or "rocm"; "unknown" for any other number.
std::string_view backend_name(std::int32_t backend);

}  // namespace pooltune
