#include "apps/pooltune/winners.h"
#include "tuner/report/html/page.h"

namespace pooltune {
namespace {

int report(const Shared& shared) {
  const Winners winners = select_winners(shared, Database::WithTrials::yes);
  if (!winners.records.empty()) shared.emit(html::page(winners.records));
  return winners.exit_code;
}

}  // namespace

void add_report(Flags program, Shared& shared) {
  shared.declare_files(
      shared.command(program, "report", "Write the stored results as one HTML page with plots",
                     [&shared] { return report(shared); }),
      /*required=*/false);
}

}  // namespace pooltune
