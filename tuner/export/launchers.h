#pragma once

#include <string>

#include "kernels/gpu/target.h"
#include "kernels/problem/problem.h"
#include "kernels/schedule/schedule.h"

namespace pooltune {

// What all launchers of a file share. It follows the declaration of their arguments.
std::string launcher_support(gpu::Vendor vendor);

// The kernels of one problem, and the functions launch_NAME and workspace_NAME. Throws InputError
// if this build has no such schedule.
std::string launcher_source(const std::string& name, const Problem& problem,
                            const Schedule& schedule, const gpu::Target& target);

// "cuda" or "hip", as the names of the vendor's runtime start.
std::string_view runtime_prefix(gpu::Vendor vendor);

}  // namespace pooltune
