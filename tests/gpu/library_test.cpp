#include "kernels/api/c_problem.h"
#include "tests/gpu/emulated.h"
#include "tests/support/planned.h"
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
    EXPECT_EQ(plan.call({buffers.input, buffers.second, buffers.output}, {}),
              POOLTUNE_INVALID_ARGUMENT);
  }
}

}  // namespace
}  // namespace pooltune::testing
