#pragma once

#include <string>

#include "kernels/base/arithmetic.h"

// Facts about this machine, as far as this process may use it.
namespace pooltune::cpu {

// With the family and model numbers, since cloud machines give many generations one name.
std::string cpu_model();
// The cores that affinity and the control group allowed at the first call.
int usable_cores();
// The memory that the machine and the control group allow.
i64 usable_memory();
i64 last_cache_bytes();

}  // namespace pooltune::cpu
