// Patches of windows straight from device memory: see device/slide.cuh.

#include "kernels/gpu/families/patch.h"

namespace pooltune::gpu {
namespace {

Patch patch_of(const WindowProblem& problem, const Settings& settings) {
  return {problem, settings, settings.at("vector")};
}

std::optional<Offer> offer(const Problem& any, const Target& target) {
  const std::optional<Windows> problem = as_patchable(any);
  if (!problem) return std::nullopt;
  const i64 widest = widest_patch_vector(*problem);
  const bool along_rows = inner_channels(*problem) == 1;
  Offer offer{.space = {patch_parameters(*problem)},
              .preferred = preferred_patch(*problem, target)};
  offer.space.parameters.push_back(block_parameter(128, 256, target));
  // Along a row, the patch's width already decides the vector.
  offer.space.parameters.push_back(along_rows ? Parameter{"vector", {widest}}
                                              : vector_parameter(widest));
  offer.space.constraint = [problem = *problem](const Settings& settings) {
    return patch_of(problem, settings).fits(problem);
  };
  offer.preferred.insert({{"block", 128}, {"vector", widest}});

  // Neighbouring threads coalesce if they are at most a load apart.
  const Axis& width = problem->axes[2];
  const i64 load_bytes = patch_of(*problem, offer.preferred).vector * size_of(problem->dtype);
  const bool is_coalesced = along_rows
                                ? load_bytes >= 8 && width.out > 1 && width.stride <= 2 * widest
                                : problem->channels * size_of(problem->dtype) >= 32;
  offer.cost = is_coalesced ? kCoalescedPatches : kScatteredPatches;
  return offer;
}

Program program(const Problem& any, const Settings& settings, const Target& /*target*/) {
  const Windows problem = windows_of(any).value();
  const Patch patch = patch_of(problem, settings);
  Program program = patch.program(problem, constants_of(problem), "slide.cuh");
  program.block = settings.at("block");
  program.passes = {
      {"pool_slide", planes_of(problem) / problem.batch * patch.per_plane(problem), program.block}};
  return program;
}

}  // namespace

Recipe slide_recipe() {
  return {"slide", Purpose::candidate, {"block", "patch_h", "patch_w", "vector"}, offer, program};
}

}  // namespace pooltune::gpu
