#include "kernels/gpu/families.h"

#include "kernels/gpu/families/constants.h"
#include "kernels/gpu/families/recipe.h"
#include "kernels/schedule/catalog.h"

namespace pooltune::gpu {
namespace {

const std::vector<Recipe>& recipes() {
  static const std::vector<Recipe> kRecipes{
      slide_recipe(),      tile_recipe(),   direct_recipe(),      reduce_recipe(),
      ragged_recipe(),     chunks_recipe(), interpolate_recipe(), tvm_pool_recipe(),
      tvm_global_recipe(), floor_recipe()};
  return kRecipes;
}

const Recipe* recipe_named(std::string_view name) {
  for (const Recipe& recipe : recipes()) {
    if (recipe.name == name) return &recipe;
  }
  return nullptr;
}

Program program_of(const Recipe& recipe, const Problem& problem, const Settings& settings,
                   const Target& target) {
  Program program = recipe.program(problem, settings, target);
  program.operands = operands_of(problem);
  program.sizes = sizes_of(problem);
  return program;
}

}  // namespace

std::optional<Program> program_for(const Problem& problem, const Schedule& schedule,
                                   const Target& target) {
  const Recipe* recipe = recipe_named(schedule.family);
  if (recipe == nullptr) return std::nullopt;
  const std::optional<Offer> offer = recipe->offer(problem, target);
  if (!offer || !offer->space.contains(schedule.settings)) return std::nullopt;
  return program_of(*recipe, problem, schedule.settings, target);
}

Programs programs_for(const Problem& problem, const Schedule& schedule, const Target& target) {
  const Recipe& recipe = *recipe_named(schedule.family);
  Programs programs{program_of(recipe, problem, schedule.settings, target)};
  programs.general = programs.tuned;
  if (recipe.purpose == Purpose::candidate && std::holds_alternative<SequenceProblem>(problem)) {
    // Sums and positions are as wide as the rows need, so this one is made for very many.
    const Problem longest = resized(problem, {sizes_of(problem).batch, kLongAxis});
    const std::vector<Family> families = families_for(target);
    const Catalog catalog(families, longest, {});
    programs.general =
        program_for(longest, catalog.contains(schedule) ? schedule : catalog.default_schedule(),
                    target)
            .value();
  }
  programs.general.takes_any_sizes = true;
  return programs;
}

std::vector<Family> families_for(const Target& target, const Loader& load) {
  std::vector<Family> families;
  for (const Recipe& recipe : recipes()) {
    families.push_back(
        {.name = recipe.name,
         .purpose = recipe.purpose,
         .parameters = recipe.parameters,
         .offer = [&recipe, target](const Problem& problem,
                                    const Limits&) { return recipe.offer(problem, target); },
         .prepare =
             [&recipe, target, load](const Problem& problem, const Settings& settings,
                                     const Limits&) {
               return load(programs_for(problem, {recipe.name, settings}, target));
             }});
  }
  return families;
}

}  // namespace pooltune::gpu
