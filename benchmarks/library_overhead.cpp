// What a call through libpooltune costs above its kernel. The two are timed in turn on the same
// buffers: the kernel by Backend::time, which is what `bench` reports.
#include <fmt/core.h>
#include <pooltune/pooltune.h>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/cpu/host.h"
#include "kernels/problem/to_c.h"
#include "kernels/schedule/catalog.h"
#include "tuner/base/statistics.h"
#include "tuner/base/stopwatch.h"
#include "tuner/jobs/problem_list.h"
#include "tuner/verify/workbench.h"

namespace pooltune {
namespace {

constexpr int kRounds = 201;
constexpr double kBatchSeconds = 200e-6;

void compare(Backend& backend, const NamedProblem& named) {
  const pooltune_problem described = to_c(named.problem);
  pooltune_plan* plan = nullptr;
  if (pooltune_plan_create(&described, nullptr, nullptr, &plan) != POOLTUNE_OK)
    throw std::runtime_error(pooltune_last_error());
  const Catalog catalog(backend.families, named.problem, {cpu::usable_cores()});
  const auto kernel = catalog.prepare(Schedule::parse(pooltune_plan_describe(plan)->schedule));
  Workbench workbench(backend, named.problem);
  workbench.load(Dataset::random);
  const Buffers buffers = workbench.buffers();
  const pooltune_buffers same = to_c(buffers);
  void* workspace = workbench.workspace_for(*kernel);
  const auto directly = [&](i64 calls) {
    return backend.time(*kernel, {&buffers, 1}, 0, calls, workspace) / static_cast<double>(calls);
  };

  directly(20);
  const i64 calls = 1 + static_cast<i64>(kBatchSeconds / directly(20));
  std::vector<double> kernels;
  std::vector<double> extras;
  for (int round = 0; round < kRounds; ++round) {
    kernels.push_back(directly(calls));
    const Stopwatch clock;
    for (i64 call = 0; call < calls; ++call) pooltune_run(plan, &same, nullptr);
    extras.push_back(clock.seconds() / static_cast<double>(calls) - kernels.back());
  }
  fmt::print("{:<28} {:<15} {:>12.1f} {:>+10.1f} {:>+7.1f}%\n", named.name,
             layout_of(named.problem) ? name_of(*layout_of(named.problem)) : "",
             1e9 * median(kernels), 1e9 * median(extras), 100 * median(extras) / median(kernels));
  pooltune_plan_destroy(plan);
}

}  // namespace
}  // namespace pooltune

int main(int argc, char** argv) try {
  using namespace pooltune;
  if (argc < 2) throw std::runtime_error("usage: library_overhead PROBLEMS");
  const auto backend = cpu::open_backend(cpu::supported_targets().front());
  fmt::print("{:<44} {:>12} {:>10}\n", backend->info().device_class, "kernel ns", "extra ns");
  for (const NamedProblem& named : load_problems({argv + 1, argv + argc})) {
    if (!is_empty(named.problem)) compare(*backend, named);
  }
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
