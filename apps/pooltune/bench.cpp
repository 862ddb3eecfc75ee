#include "tuner/jobs/bench.h"

#include "apps/pooltune/shared.h"
#include "tuner/report/google_benchmark.h"

namespace pooltune {
namespace {

int bench(const Shared& shared) {
  const GoogleBenchmark google(shared.benchmark_flags);
  shared.check_output(google.out_path(), {shared.output});
  std::vector<NamedProblem> problems = shared.problems();
  Database database(shared.database_path());
  Shelf shelf(database);
  BenchJob job(shelf, shared.schedule,
               google.min_seconds() > 0 ? google.min_seconds() : BenchJob::kDefaultSeconds);
  DeviceOptions device = shared.device_options();
  device.with_peers = true;
  Campaign campaign(std::move(problems), device, job.given_family(), job);
  if (shared.benchmark_flags.empty()) {
    campaign.run_all();
  } else {
    std::vector<Subject> subjects;
    for (size_t index = 0; index < campaign.size(); ++index)
      subjects.push_back(campaign.subject(index));
    google.run(subjects, [&](size_t index) -> const Result& { return campaign.run(index); });
  }
  if (google.wants_standard_output() && shared.output.empty()) {
    expect_some_taken(campaign.take_results());
    return exit_code_of(campaign.ending());
  }
  return shared.conclude(ResultKind::bench, campaign);
}

}  // namespace

void add_bench(Flags program, Shared& shared) {
  shared.declare_files(shared.command(
      program, "bench",
      "Time the stored schedule beside the floor and the baselines; takes --benchmark_* flags too",
      [&shared] { return bench(shared); }));
}

}  // namespace pooltune
