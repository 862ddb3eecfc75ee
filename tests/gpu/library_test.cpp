#include <dlfcn.h>
#include <cmath>

#include "kernels/problem/to_c.h"
#include "tests/gpu/emulated.h"
#include "tests/support/planned.h"
#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/verify/workbench.h"

namespace pooltune::testing {
namespace {

TEST(Library, RunsATablesEntryOnTheCallersStream) {
  const Problem problem =
      SequenceProblem{.width = 8, .offsets = Offsets(std::vector<i64>{0, 300, 300, 307})};
  std::map<std::string, int> devices_seen;
  for (const auto& backend : emulated_devices()) {
    const DeviceInfo& device = backend->info();
    const std::int32_t code = device.backend == "cuda" ? POOLTUNE_CUDA : POOLTUNE_ROCM;
    const std::string schedule =
        Catalog(backend->families, problem, {}).complete({"chunks"}).text();
    const pooltune_entry entry{
        "", code, device.device_class.c_str(), 0, 0, schedule.c_str(), 1, to_c(problem)};
    const pooltune_table table{POOLTUNE_TABLE_FORMAT, "", 1, &entry};
    Planned plan(entry.problem, &table,
                 {.backend = code, .device = devices_seen[device.backend]++});
    EXPECT_EQ(plan.info().source, POOLTUNE_FROM_TUNED);
    plan.is_given_workspace = true;
    EXPECT_EQ(fault_of(*backend, problem, plan), "");

    // While a stream is captured, the emulator refuses to wait, and work on any other stream.
    Workbench workbench(*backend, problem);
    workbench.load(Dataset::random);
    const Buffers buffers = workbench.buffers();
    backend->time(plan, {&buffers, 1}, 0, 2, workbench.workspace_for(plan));
    EXPECT_EQ(plan.call(to_c(buffers), {}), POOLTUNE_INVALID_ARGUMENT);
  }
}

pooltune_options options_for(const Backend& backend) {
  return {.backend = backend.info().backend == "cuda" ? POOLTUNE_CUDA : POOLTUNE_ROCM};
}

TEST(Library, ServesOtherSizesWithOnePlan) {
  Backend& backend = emulated_device();
  for (const char* config :
       {R"({"op": "max_pool", "shape": [2, 3, 9, 9], "kernel": 3, "stride": 2})",
        R"({"op": "sequence_pool", "reduce": "average", "width": 8, "lengths": [5, 0, 9]})",
        R"({"op": "roi_align", "shape": [2, 4, 9, 9], "rois": 5, "output_size": 2})"}) {
    const Problem problem = read_problem(parse_json(config));
    Planned plan(to_c(problem), nullptr, options_for(backend));
    plan.is_given_workspace = true;
    for (const Sizes sizes : {Sizes{1, 1}, Sizes{7, 300}}) {
      plan.sizes = {sizes.batch, sizes.count};
      EXPECT_EQ(fault_of(backend, resized(problem, sizes), plan), "") << config;
    }
  }
}

// The emulator's device memory is the host's, so far accesses crash, and near ones show in the
// guards.
TEST(Library, StaysInsideItsBuffersWhateverTheOffsetsAndBoxesHold) {
  Backend& backend = emulated_device();
  const auto run_spoiled = [&](const char* config, const auto& spoil) {
    const Problem problem = read_problem(parse_json(config));
    Workbench workbench(backend, problem, gpu::kWidestAccess);
    const Catalog catalog(backend.families, problem, {});
    for (const Catalog::Entry& entry : catalog.entries()) {
      if (entry.family->purpose != Purpose::candidate) continue;
      const auto kernel = catalog.prepare(entry.preferred());
      workbench.load(Dataset::random);
      for (u64 seed = 0; seed < 12; ++seed) {
        spoil(workbench.buffers(), seed);
        kernel->run(workbench.buffers(), {.workspace = workbench.workspace_for(*kernel)});
        EXPECT_EQ(workbench.find_damage(false), std::nullopt) << entry.family->name;
      }
    }
  };
  run_spoiled(
      R"({"op": "sequence_pool", "reduce": "sum", "width": 8, "lengths": [300, 0, 7, 600]})",
      [](const Buffers& buffers, u64 seed) {
        constexpr std::array<i64, 8> kOdd{0, 500, 907, 908, -1, i64{1} << 40, INT64_MAX, INT64_MIN};
        for (u64 i = 0; i < 5; ++i)
          buffers.as<i64>(Role::offsets)[i] = kOdd[random_bits(seed, i) % kOdd.size()];
      });
  run_spoiled(
      R"({"op": "roi_align", "shape": [2, 4, 9, 9], "rois": 5, "output_size": 2, "sampling_ratio": 2})",
      [](const Buffers& buffers, u64 seed) {
        constexpr std::array kOdd{0.0F, 2.0F, -1.0F, 1e9F, -1e30F, INFINITY, NAN, 5.0F};
        for (u64 i = 0; i < 25; ++i)
          buffers.as<float>(Role::boxes)[i] = kOdd[random_bits(seed, i) % kOdd.size()];
      });
}

#ifdef POOLTUNE_HAS_ROCM
TEST(Library, LeavesTheThreadsCurrentDeviceAsItWas) {
  const auto current_device = [] {
    int device = -1;
    reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, "hipGetDevice"))(&device);
    return device;
  };
  Backend& last = *emulated_devices().back();
  const Problem problem = SequenceProblem{.width = 8, .offsets = Offsets(std::vector<i64>{0, 3})};
  ASSERT_EQ(current_device(), 0);
  {
    Planned plan(to_c(problem), nullptr, {.backend = POOLTUNE_ROCM, .device = 1});
    plan.is_given_workspace = true;
    EXPECT_EQ(fault_of(last, problem, plan), "");
  }
  EXPECT_EQ(current_device(), 0);
}
#endif

}  // namespace
}  // namespace pooltune::testing
