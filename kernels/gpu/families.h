#pragma once

#include "kernels/gpu/program.h"
#include "kernels/gpu/target.h"
#include "kernels/schedule/family.h"

namespace pooltune::gpu {

using Loader = std::function<std::unique_ptr<Kernel>(Programs)>;

// The families of the device source. Without a loader they make offers, but prepare nothing.
std::vector<Family> families_for(const Target& target, const Loader& load = {});

// Nothing if the schedule is of another family, such as a vendor's, or outside the space.
std::optional<Program> program_for(const Problem& problem, const Schedule& schedule,
                                   const Target& target);

// Both forms. The schedule is one that its family offers for the problem.
Programs programs_for(const Problem& problem, const Schedule& schedule, const Target& target);

}  // namespace pooltune::gpu
