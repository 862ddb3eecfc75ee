// What an exported table costs and gives libpooltune on problems that it may not hold: the time to
// create a plan, and the time of a call with the table over that without. It prints one line of
// JSON.
#include <fmt/core.h>
#include <pooltune/pooltune.h>

#include <algorithm>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/problem/to_c.h"
#include "tuner/base/statistics.h"
#include "tuner/base/stopwatch.h"
#include "tuner/config/problem_json.h"
#include "tuner/jobs/problem_list.h"
#include "tuner/verify/workbench.h"

namespace pooltune {
namespace {

constexpr size_t kEntries = 1000;
constexpr int kRounds = 41;
constexpr double kBatchSeconds = 500e-6;

using Plan = std::unique_ptr<pooltune_plan, decltype(&pooltune_plan_destroy)>;

Plan plan_for(const pooltune_problem& problem, const pooltune_table* table) {
  pooltune_plan* plan = nullptr;
  if (pooltune_plan_create(&problem, table, nullptr, &plan) != POOLTUNE_OK)
    throw std::runtime_error(pooltune_last_error());
  return {plan, pooltune_plan_destroy};
}

// The table's entries, and then the same at other batches.
std::vector<pooltune_entry> filled_up(const pooltune_table& table) {
  std::vector<pooltune_entry> entries;
  for (size_t i = 0; i < kEntries; ++i) {
    entries.push_back(table.entries[i % table.count]);
    entries.back().problem.batch += static_cast<i64>(i / table.count);
  }
  return entries;
}

double seconds_to_plan(const pooltune_problem& problem, const pooltune_table* table) {
  std::vector<double> times;
  for (int round = 0; round < kRounds; ++round) {
    const Stopwatch clock;
    plan_for(problem, table);
    times.push_back(clock.seconds());
  }
  return median(times);
}

// In turn, on the same buffers.
double time_ratio(const Plan& a, const Plan& b, const pooltune_buffers& buffers) {
  const auto time = [&](const Plan& plan, i64 calls) {
    pooltune_run(plan.get(), &buffers, nullptr);
    const Stopwatch clock;
    for (i64 call = 0; call < calls; ++call) pooltune_run(plan.get(), &buffers, nullptr);
    return clock.seconds();
  };
  const i64 calls = 1 + static_cast<i64>(kBatchSeconds / time(b, 1));
  std::vector<double> ratios;
  for (int round = 0; round < kRounds; ++round) {
    const double first = time(a, calls);
    ratios.push_back(first / time(b, calls));
  }
  return median(ratios);
}

void measure(const pooltune_table& table, const std::vector<NamedProblem>& problems) {
  const auto backend = cpu::open_backend(cpu::supported_targets().front());
  const std::vector<pooltune_entry> entries = filled_up(table);
  const pooltune_table large{POOLTUNE_TABLE_FORMAT, "", entries.size(), entries.data()};
  std::vector<double> planning;
  std::vector<double> ratios;
  int borrowed = 0;
  for (const NamedProblem& named : problems) {
    const pooltune_problem problem = to_c(named.problem);
    planning.push_back(1e6 * seconds_to_plan(problem, &large));
    const Plan with = plan_for(problem, &table);
    const Plan without = plan_for(problem, nullptr);
    const std::string_view schedule = pooltune_plan_describe(with.get())->schedule;
    const std::string_view untuned = pooltune_plan_describe(without.get())->schedule;
    ratios.push_back(1);
    if (schedule == untuned) continue;
    ++borrowed;
    Workbench workbench(*backend, named.problem);
    workbench.load(Dataset::random);
    ratios.back() = time_ratio(with, without, to_c(workbench.buffers()));
    if (ratios.back() > 1.05)
      fmt::print(stderr, "{}: {} takes {:.2f} times {}\n", generated_name(named.problem), schedule,
                 ratios.back(), untuned);
  }
  fmt::print(
      R"({{"problems": {}, "not_the_default": {}, "table_over_none": {:.3f}, "worst": {:.3f}, )"
      R"("planning_median_us": {:.1f}, "planning_most_us": {:.1f}}})"
      "\n",
      problems.size(), borrowed, geometric_mean(ratios), std::ranges::max(ratios), median(planning),
      std::ranges::max(planning));
}

}  // namespace
}  // namespace pooltune

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: library_tables TABLE.json PROBLEMS");
  pooltune_table* table = nullptr;
  if (pooltune_table_load(argv[1], &table) != POOLTUNE_OK)
    throw std::runtime_error(pooltune_last_error());
  pooltune::measure(*table, pooltune::load_problems({argv + 2, argv + argc}));
  pooltune_table_destroy(table);
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
