// What families offer, which takes neither a device nor a compiler.

#include "kernels/gpu/families.h"

#include <gtest/gtest.h>

#include "kernels/base/error.h"
#include "kernels/schedule/catalog.h"
#include "tests/gpu/problems.h"
#include "tests/support/generators.h"

namespace pooltune::testing {
namespace {

void expect_launchable(const Problem& problem, const Schedule& schedule,
                       const gpu::Target& target) {
  const gpu::Program program = gpu::program_for(problem, schedule, target).value();
  RC_ASSERT(program.block <= target.max_block);
  RC_ASSERT(program.shared_bytes <= target.max_shared_bytes);
  const gpu::launching::Form form = program.form(target);
  const Sizes sizes = sizes_of(problem);
  const gpu::launching::Extents extents{sizes.batch, sizes.count};
  for (int i = 0; i < form.step_count; ++i) RC_ASSERT(blocks_of(form, form.steps[i], extents) >= 1);
}

TEST(Families, EveryScheduleFitsTheDevice) {
  EXPECT_TRUE(rc::check([] {
    gpu::Target target = gpu::target_for(pick({"sm_90", "gfx90a", "gfx1030"}));
    target.max_shared_bytes = pick<i64>({4096, target.max_shared_bytes});
    const Problem problem = pick_problem(pick<i64>({1000, 10'000'000}));
    const std::vector<Family> families = gpu::families_for(target);
    const Catalog catalog(families, problem, {});
    expect_launchable(problem, catalog.default_schedule(), target);
    RC_ASSERT(!catalog.schedules(Purpose::floor).empty());
    for (const Purpose purpose : {Purpose::candidate, Purpose::baseline, Purpose::floor}) {
      for (const Schedule& schedule : catalog.schedules(purpose))
        expect_launchable(problem, schedule, target);
    }
  }));
}

TEST(Families, DefaultsSuitTheProblem) {
  const std::vector<Family> families = gpu::families_for(gpu::target_for("sm_90"));
  const auto family_for = [&](const Problem& problem) {
    return Catalog(families, problem, {}).default_schedule().family;
  };
  EXPECT_EQ(family_for(square_windows({.batch = 64, .channels = 64}, kStem)), "slide");
  EXPECT_EQ(family_for(square_windows({.batch = 64, .channels = 64},
                                      {.in = 111, .kernel = 3, .stride = 2})),
            "tile");
  EXPECT_EQ(family_for(global_windows({.channels = 32}, 112, 112)), "reduce");
  EXPECT_EQ(family_for(sequences({.width = 64}, 2048, 100)), "ragged");
  EXPECT_EQ(family_for(sequences({.width = 128}, 3, 60000)), "chunks");
}

TEST(Families, TheCountOfImagesIsNoPartOfTheSource) {
  const gpu::Target target = gpu::target_for("sm_90");
  const Schedule schedule = Schedule::parse("tile:block=256,loads=4,patch_h=2,patch_w=1");
  const auto program = [&](i64 batch) {
    return gpu::program_for(square_windows({.batch = batch, .channels = 64}, kStem), schedule,
                            target)
        .value();
  };
  EXPECT_EQ(program(1).source(), program(64).source());
  EXPECT_EQ(program(64).sizes.batch, 64);
}

TEST(Target, RefusesANameOfNoVendor) {
  for (const char* arch : {"", "90", "x86", "sm_90 -G"})
    EXPECT_THROW(gpu::target_for(arch), InputError) << arch;
}

}  // namespace
}  // namespace pooltune::testing
