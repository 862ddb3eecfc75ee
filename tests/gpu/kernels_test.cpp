// Random schedules of every family on random problems, against the reference.

#include <fmt/core.h>

#include "tests/gpu/emulated.h"
#include "tests/gpu/property.h"
#include "tuner/config/problem_json.h"

namespace pooltune::testing {
namespace {

constexpr i64 kMaxElements = 12000;

struct Sweep {
  const char* name;
  const char* family;
  Problem (*pick_problem)();
  int cases;
};

void PrintTo(const Sweep& sweep, std::ostream* out) { *out << sweep.name; }

Problem any_window() { return pick_window_problem(kMaxElements); }
Problem any_sequences() { return pick_sequence_problem(kMaxElements); }

// Tiles cut a plane only if it is too large for one, which takes few channels here.
Problem large_planes() {
  WindowProblem problem = pick_window_problem(kMaxElements);
  RC_PRE(problem.input_plane() * size_of(problem.dtype) > 2048);
  problem.channels = pick<i64>({1, 2, 3, 4});
  return problem;
}

// The sweep's problem, if the family takes it, under one of its schedules on one of the devices.
void check_random_schedule(const Sweep& sweep) {
  const auto devices = emulated_devices();
  Backend& backend = *devices[pick_between(0, std::ssize(devices) - 1)];
  const Problem problem = sweep.pick_problem();
  const Catalog catalog(backend.families, problem, {});
  const Catalog::Entry* entry = catalog.find(sweep.family);
  if (entry == nullptr) RC_DISCARD("the family does not take the problem");
  const Schedule schedule = pick_schedule(*entry);
  std::string fault;
  try {
    fault = fault_of(backend, problem, *catalog.prepare(schedule), entry->family->purpose);
  } catch (const MachineError& error) {
    fault = error.what();
  }
  if (fault.empty()) return;
  RC_FAIL(fmt::format("{} on {} for {}: {}", schedule.text(), backend.info().device_class,
                      to_config_text(problem), fault));
}

class RandomSchedules : public ::testing::TestWithParam<Sweep> {};

TEST_P(RandomSchedules, MatchTheReference) {
  check_cases(GetParam().cases, [] { check_random_schedule(GetParam()); });
}

const std::vector<Sweep> kSweeps{
    {"slide", "slide", any_window, 60},
    {"tile", "tile", any_window, 24},
    {"tile_of_a_plane", "tile", large_planes, 40},
    {"direct", "direct", any_window, 48},
    {"reduce", "reduce", any_window, 48},
    {"ragged", "ragged", any_sequences, 28},
    {"chunks", "chunks", any_sequences, 28},
    {"bilinear", "interpolate", [] { return Problem(pick_bilinear_problem()); }, 16},
    {"roi_align", "interpolate", [] { return Problem(pick_roi_align_problem()); }, 20},
    {"tvm_pool", "tvm-pool", any_window, 8},
    {"tvm_global", "tvm-global", any_window, 8},
#ifdef POOLTUNE_HAS_CUDNN
    {"cudnn", "cudnn", any_window, 120},
#endif
};

INSTANTIATE_TEST_SUITE_P(Families, RandomSchedules, ::testing::ValuesIn(kSweeps),
                         [](const auto& sweep) { return sweep.param.name; });

}  // namespace
}  // namespace pooltune::testing
