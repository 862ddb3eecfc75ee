// The library neither hangs nor disturbs the program that it is loaded into.

#include <gtest/gtest.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <filesystem>
#include <set>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "kernels/schedule/schedule.h"
#include "tests/support/generators.h"
#include "tests/support/host.h"
#include "tests/support/planned.h"
#include "tuner/verify/workbench.h"

namespace pooltune::testing {
namespace {

Problem large_problem() {
  return problem_of(R"({"op": "max_pool", "shape": [2, 64, 56, 56], "kernel": 3, "stride": 2})");
}

i64 threads_of(const Planned& plan) {
  return Schedule::parse(plan.info().schedule).settings.at("threads");
}

// Whether `work` gives true in a forked child, and in time.
bool holds_in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

std::set<std::filesystem::path> living_threads() {
  return {std::filesystem::directory_iterator("/proc/self/task"), {}};
}

TEST(Guest, RunsInAForkedChildAndGrandchild) {
  const Planned plan(to_c(large_problem()));
  ASSERT_EQ(threads_of(plan), 3);
  Workbench workbench(host(), large_problem());
  const auto is_right = [&] {
    return !workbench.check(plan, Dataset::random) &&
           !workbench.check(Planned(to_c(large_problem())), Dataset::random);
  };
  ASSERT_TRUE(is_right());
  EXPECT_TRUE(holds_in_child([&] { return is_right() && holds_in_child(is_right); }));
}

// In a fresh process, in which the library has not yet run.
TEST(GuestDeathTest, RunsInAChildAfterTheHostsOwnOpenMp) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto host_program = [] {
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    ++threads;
    Workbench workbench(host(), large_problem());
    workbench.expect(Dataset::random);
    return threads == 2 && holds_in_child([&] {
             return !workbench.check(Planned(to_c(large_problem())), Dataset::random);
           });
  };
  EXPECT_EXIT(_exit(host_program() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

TEST(Guest, KeepsToTheHostsNumberOfThreads) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(1);
  EXPECT_EQ(threads_of(Planned(to_c(large_problem()), nullptr, {})), 1);
  omp_set_num_threads(before);
}

TEST(Guest, StartsNoThreadsForPlansThatTakeTurns) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(4);
  const Planned two(to_c(large_problem()), nullptr, {.threads = 2});
  const Planned four(to_c(large_problem()), nullptr, {.threads = 4});
  ASSERT_NE(threads_of(two), threads_of(four));
  Workbench workbench(host(), large_problem());
  workbench.load(Dataset::random);
  four.run(workbench.buffers(), {});
  const auto threads = living_threads();
  for (int call = 0; call < 20; ++call) (call % 2 == 0 ? two : four).run(workbench.buffers(), {});
  EXPECT_EQ(living_threads(), threads);
  omp_set_num_threads(before);
}

// Rounds upwards, traps, and flushes subnormal numbers to zero.
void make_float_state_hostile() {
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INEXACT);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
}

unsigned float_state() {
#ifdef __x86_64__
  return _mm_getcsr();
#else
  return std::fegetround() | std::fetestexcept(FE_ALL_EXCEPT) | fegetexcept() << 8;
#endif
}

// Creates a plan and calls it, while every thread has the hostile state.
class UnderHostileState : public Kernel {
 public:
  explicit UnderHostileState(const Problem& problem) : problem_(to_c(problem)) {}

  void run(const Buffers& buffers, const Launch& /*launch*/) const override {
#pragma omp parallel
    make_float_state_hostile();
    const unsigned state = float_state();
    Planned(problem_).run(buffers, {});
    int changed = 0;
#pragma omp parallel reduction(+ : changed)
    {
      changed += float_state() != state ? 1 : 0;
      std::fesetenv(FE_DFL_ENV);
    }
    EXPECT_EQ(changed, 0);
  }

 private:
  pooltune_problem problem_;
};

TEST(Guest, NeitherHeedsNorChangesTheFloatingPointState) {
  EXPECT_TRUE(rc::check([] {
    const Problem problem = pick_problem(pick<i64>({300, 100'000}));
    Workbench workbench(host(), problem);
    for (const Dataset dataset : kDatasets) {
      if (!applies_to(problem, dataset)) continue;
      RC_ASSERT(workbench.check(UnderHostileState(problem), dataset).value_or("") == "");
    }
  }));
}

}  // namespace
}  // namespace pooltune::testing
