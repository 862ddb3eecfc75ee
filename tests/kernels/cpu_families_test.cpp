#include <gtest/gtest.h>

#include <set>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/schedule/catalog.h"
#include "tests/support/fenced_tensors.h"
#include "tests/support/generators.h"
#include "tuner/config/problem_json.h"
#include "tuner/verify/workbench.h"

namespace pooltune::testing {
namespace {

// Runs the tasks one by one, last first: a task that spills into the next one's outputs is caught.
class BackwardPool : public ThreadPool {
 public:
  void run(int tasks, Task task, const void* context) const override {
    while (tasks > 0) task(context, --tasks);
  }
};

class OnPool : public Kernel {
 public:
  explicit OnPool(const Kernel& kernel) : kernel_(kernel) {}
  i64 workspace_bytes() const override { return kernel_.workspace_bytes(); }
  void run(const Buffers& buffers, const Launch& launch) const override {
    kernel_.run(buffers, {.pool = &pool_, .workspace = launch.workspace});
  }

 private:
  const Kernel& kernel_;
  BackwardPool pool_;
};

class CpuFamilies : public ::testing::TestWithParam<cpu::SimdTarget> {
 protected:
  // One random schedule of every family that takes the problem.
  void check_families(const Problem& problem) {
    const Limits limits{.threads = pick({1, 2, 3, 7})};
    const Catalog catalog(backend_->families, problem, limits);
    RC_ASSERT(catalog.contains(catalog.default_schedule()));
    std::vector<std::pair<Schedule, std::unique_ptr<Kernel>>> kernels;
    for (const Catalog::Entry& entry : catalog.entries()) {
      const std::vector<Settings> space = entry.offer.space.enumerate();
      Schedule schedule{entry.family->name, space[pick_between(0, std::ssize(space) - 1)]};
      // Only problems too large for this test are offered these, but any kernel must take them.
      if (pick({false, true})) {
        schedule.settings["stream"] = pick_between(0, 2);
        schedule.settings["bypass"] = pick_between(0, 1);
      }
      auto kernel = entry.family->prepare(problem, schedule.settings, limits);
      run_between_fences(problem, OnPool(*kernel));
      if (entry.family->purpose == Purpose::candidate)
        kernels.emplace_back(schedule, std::move(kernel));
      seen_.insert(schedule.family);
    }
    Workbench workbench(*backend_, problem);
    for (const Dataset dataset : kDatasets) {
      if (!applies_to(problem, dataset)) continue;
      for (const auto& [schedule, kernel] : kernels) {
        if (const auto fault = workbench.check(OnPool(*kernel), dataset)) {
          RC_FAIL(to_config_text(problem) + " " + schedule.text() + ": " + *fault);
        }
      }
    }
  }

  std::unique_ptr<Backend> backend_ = cpu::open_backend(GetParam());
  std::set<std::string> seen_;
};

TEST_P(CpuFamilies, MatchTheReferenceOnRandomProblems) {
  EXPECT_TRUE(rc::check([&] {
    for (int i = 0; i < 25; ++i) check_families(pick_problem());
  }));
  EXPECT_EQ(seen_.size(), backend_->families.size());
}

// Many small images, very wide pixels and large planes each have paths of their own.
TEST_P(CpuFamilies, MatchTheReferenceOnLopsidedShapes) {
  EXPECT_TRUE(rc::check([&] {
    WindowProblem problem = pick_window_problem(300);
    if (pick({false, true})) {
      problem.batch *= pick_between(16, 200);
    } else {
      problem.channels = pick_between(
          300, 300'000 / (problem.batch * std::max(problem.input_plane(), problem.output_plane())) +
                   300);
    }
    problem.index_dtype =
        problem.indices == IndexKind::none ? problem.index_dtype : pick({DType::i32, DType::i64});
    check_families(problem);
    check_families(pick_window_problem(150'000));
  }));
}

INSTANTIATE_TEST_SUITE_P(Targets, CpuFamilies, ::testing::ValuesIn(cpu::supported_targets()),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace pooltune::testing
