#include "tuner/jobs/verify.h"

#include "apps/pooltune/shared.h"

namespace pooltune {
namespace {

int verify(const Shared& shared, bool all) {
  std::vector<NamedProblem> problems = shared.problems();
  Database database(shared.database_path());
  Shelf shelf(database);
  VerifyJob job(shelf, shared.schedule, all);
  DeviceOptions device = shared.device_options();
  device.with_peers = !shared.schedule.empty();
  Campaign campaign(std::move(problems), device, job.given_family(), job);
  campaign.run_all();
  return shared.conclude(ResultKind::verify, campaign);
}

}  // namespace

void add_verify(Flags program, Shared& shared) {
  const auto all = std::make_shared<bool>(false);
  Flags flags = shared.command(program, "verify",
                               "Check the stored schedule, or its fallback, against the reference",
                               [&shared, all] { return verify(shared, *all); });
  shared.declare_files(flags);
  flags.flag("--all", *all, "Check every schedule of the space");
}

}  // namespace pooltune
