#pragma once

#include "kernels/gpu/families/constants.h"
#include "kernels/gpu/families/recipe.h"

namespace pooltune::gpu {

// The windows that one thread reduces in registers: the host's side of patch.cuh.
struct Patch {
  i64 height = 1;
  i64 width = 1;
  i64 vector = 1;

  // With the widest vector, up to `max_vector`, that stays aligned from patch to patch.
  Patch(const WindowProblem& problem, const Settings& settings, i64 max_vector);

  // Whether it unrolls to code of a fair size, and leaves registers to spare.
  bool fits(const WindowProblem& problem) const;

  i64 down(const WindowProblem& problem) const { return ceil_div(problem.axes[1].out, height); }
  i64 across(const WindowProblem& problem) const { return ceil_div(problem.axes[2].out, width); }
  // The channels of one thread, and the threads that share a pixel.
  i64 group(const WindowProblem& problem) const {
    return inner_channels(problem) == 1 ? 1 : vector;
  }
  i64 groups(const WindowProblem& problem) const {
    return inner_channels(problem) / group(problem);
  }
  i64 per_plane(const WindowProblem& problem) const;

  // `constants` are those of the problem and of the family, whose kernel is in `file`.
  Program program(const WindowProblem& problem, Constants constants, std::string file) const;
};

// The problem, if its windows are of one small shape.
std::optional<Windows> as_patchable(const Problem& problem);

// "patch_h" and "patch_w".
std::vector<Parameter> patch_parameters(const WindowProblem& problem);
Settings preferred_patch(const WindowProblem& problem, const Target& target);

// The most elements that one load of a patch can take.
i64 widest_patch_vector(const WindowProblem& problem);

// The positions that `windows` consecutive windows cover.
inline i64 extent_of(const Axis& axis, i64 windows) {
  return (windows - 1) * axis.stride + axis.span();
}

}  // namespace pooltune::gpu
