#pragma once

#include <pooltune/pooltune.h>
#include <cstddef>

#include "kernels/problem/problem.h"

namespace pooltune {

pooltune_problem to_c(const Problem& problem);

// Where the C interfaces, and exported launchers, keep an operand of each role.
struct CPlace {
  std::string_view name;  // of the member of pooltune_buffers
  size_t address_offset;  // of that member
  size_t pooltune_plan_info::*bytes;
};
const CPlace& c_place_of(Role role);

pooltune_buffers to_c(const Buffers& buffers);

// "cpu", "cuda" or "rocm"; "unknown" for any other number.
std::string_view backend_name(std::int32_t backend);

}  // namespace pooltune
