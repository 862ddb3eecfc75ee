#include "kernels/gpu/families.h"

#include "kernels/gpu/families/recipe.h"

namespace pooltune::gpu {
namespace {

const std::vector<Recipe>& recipes() {
  static const std::vector<Recipe> kRecipes{
      slide_recipe(),      tile_recipe(),   direct_recipe(),      reduce_recipe(),
      ragged_recipe(),     chunks_recipe(), interpolate_recipe(), tvm_pool_recipe(),
      tvm_global_recipe(), floor_recipe()};
  return kRecipes;
}

}  // namespace

std::vector<Family> families_for(const Target& target, const Loader& load) {
  std::vector<Family> families;
  for (const Recipe& recipe : recipes()) {
    families.push_back(
        {.name = recipe.name,
         .role = recipe.role,
         .parameters = recipe.parameters,
         .offer = [&recipe, target](const Problem& problem,
                                    const Limits&) { return recipe.offer(problem, target); },
         .prepare =
             [&recipe, target, load](const Problem& problem, const Settings& settings,
                                     const Limits&) {
               return load(recipe.program(problem, settings, target));
             }});
  }
  return families;
}

std::optional<Program> program_for(const Problem& problem, const Schedule& schedule,
                                   const Target& target) {
  for (const Recipe& recipe : recipes()) {
    if (recipe.name != schedule.family) continue;
    const std::optional<Offer> offer = recipe.offer(problem, target);
    if (offer && offer->space.contains(schedule.settings))
      return recipe.program(problem, schedule.settings, target);
  }
  return std::nullopt;
}

}  // namespace pooltune::gpu
