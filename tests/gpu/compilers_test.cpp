// The vendors' real compilers, where they are installed, take every family.

#include <gtest/gtest.h>

#include <set>

#include "kernels/gpu/compile_cache.h"
#include "kernels/gpu/families.h"
#include "kernels/gpu/gpu.h"
#include "kernels/schedule/catalog.h"
#include "tests/gpu/problems.h"
#include "tests/gpu/property.h"
#include "tuner/config/problem_json.h"

namespace pooltune::testing {
namespace {

constexpr Layout kLast = Layout::channels_last;

struct Sample {
  Problem problem;
  std::vector<const char*> families;  // beside the default's
};

// Between them they use every file of the device source, every type and every reducer.
std::vector<Sample> samples() {
  return {
      {square_windows({.batch = 64, .channels = 64}, kStem), {"tvm-pool", "floor"}},
      {square_windows({.dtype = DType::f16, .layout = kLast, .batch = 64, .channels = 64}, kStem),
       {"direct"}},
      {global_windows({.dtype = DType::bf16, .layout = kLast, .channels = 64}, 56, 56), {}},
      {square_windows({.op = WindowOp::average,
                       .dtype = DType::f16,
                       .layout = kLast,
                       .batch = 64,
                       .channels = 64},
                      kStem),
       {}},
      {square_windows(
           {.dtype = DType::bf16, .batch = 64, .channels = 64, .indices = IndexKind::window},
           {.in = 111, .kernel = 3, .stride = 2}),
       {}},
      {global_windows(
           {.op = WindowOp::average, .dtype = DType::u8, .layout = kLast, .channels = 32}, 448,
           448),
       {"tvm-global"}},
      {square_windows({.op = WindowOp::lp, .channels = 8, .p = 3}, kStem), {}},
      {sequences({.reduce = SequenceReduction::min, .width = 3, .indices = true}, 20000, 40), {}},
      {sequences({.reduce = SequenceReduction::sqrt, .dtype = DType::f64, .width = 128}, 3, 60000),
       {}},
      {BilinearProblem{{.channels = 256, .height = 60, .width = 80}, 2048, 59, 79}, {}},
      {RoiAlignProblem{
           {.layout = kLast, .channels = 256, .height = 200, .width = 336}, 1000, 7, 7, 0.25},
       {}}};
}

class RealCompiler : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    try {
      cache.emplace(gpu::open_compiler(target.vendor), target.arch);
    } catch (const MachineError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  gpu::Resources resources_of(const Problem& problem, const Schedule& schedule,
                              bool aligned = true) {
    return cache->compile(gpu::program_for(problem, schedule, target).value().source(aligned))
        .resources;
  }

  gpu::Target target = gpu::target_for(GetParam());
  std::vector<Family> families = gpu::families_for(target);
  std::optional<gpu::CompileCache> cache;
};

TEST_P(RealCompiler, CompilesEveryFamilyWithoutSpills) {
  std::set<std::string> compiled;
  for (const Sample& sample : samples()) {
    const Catalog catalog(families, sample.problem, {});
    std::vector<Schedule> schedules{catalog.default_schedule()};
    for (const char* family : sample.families)
      schedules.push_back(catalog.find(family)->preferred());
    for (const Schedule& schedule : schedules) {
      SCOPED_TRACE(schedule.text() + " for " + to_config_text(sample.problem));
      const gpu::Resources used = resources_of(sample.problem, schedule);
      EXPECT_GT(used.registers, 0);
      EXPECT_EQ(used.spilled_bytes, 0);
      EXPECT_EQ(used.local_bytes, 0);
      compiled.insert(schedule.family);
    }
  }
  EXPECT_EQ(compiled.size(), families.size());
  EXPECT_FALSE(cache->compile(gpu::pause_program(1).source()).code.empty());
}

// The emulator's compiler lets things pass that these refuse.
TEST_P(RealCompiler, CompilesRandomSchedules) {
  check_cases(20, [&] {
    const Problem problem = pick_problem(pick<i64>({20'000, 20'000'000}));
    const Catalog catalog(families, problem, {});
    const bool is_default = pick({false, true});
    const Catalog::Entry& entry =
        catalog.entries()[pick_between(0, std::ssize(catalog.entries()) - 1)];
    const Schedule schedule = is_default ? catalog.default_schedule() : pick_schedule(entry);
    const std::string place = schedule.text() + " for " + to_config_text(problem);
    try {
      const gpu::Resources used =
          resources_of(problem, schedule, is_default || pick({false, true}));
      if (is_default && used.spilled_bytes > 0) RC_FAIL(place + " spills");
    } catch (const MachineError& error) {
      RC_FAIL(place + ": " + error.what());
    }
  });
}

// An array with a run-time index cannot stay in registers.
TEST_P(RealCompiler, ReportsLocalMemory) {
  const std::string source = R"(extern "C" __global__ void hoard(int* data) {
      int own[512];
      for (int i = 0; i < data[0]; ++i) own[data[i]] = i;
      data[0] = own[data[1]];
    })";
  EXPECT_GE(cache->compile(source).resources.local_bytes, 2048);
}

INSTANTIATE_TEST_SUITE_P(Architectures, RealCompiler,
                         ::testing::Values("sm_80", "sm_90", "gfx90a", "gfx1030"),
                         [](const auto& arch) { return arch.param; });

}  // namespace
}  // namespace pooltune::testing
