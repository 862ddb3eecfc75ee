// Replays `--strategy auto` on recorded times. It reads a list of {"problem", "threads", "times"},
// where "times" maps every schedule of the space to its time, and prints for each the schedules in
// the order in which the search asks for them.

#include <iostream>

#include "kernels/cpu/cpu_backend.h"
#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/jobs/field.h"
#include "tuner/search/search.h"

namespace pooltune {
namespace {

class Recording : public Lab {
 public:
  explicit Recording(const Json& times) : times_(times) {}

  Outcome sample(const Schedule& schedule, double /*duration*/, double /*cutoff*/) override {
    return {.seconds = times_.at(schedule.text())};
  }
  Outcome check(const Schedule& /*schedule*/, Dataset /*dataset*/) override { return {}; }
  void precompile(std::span<const Schedule> /*schedules*/) override {}

 private:
  const Json& times_;
};

Json order_of(const Json& space, const std::vector<Family>& families) {
  const Catalog catalog(families, read_problem(space.at("problem")),
                        {.threads = space.at("threads")});
  const Narrowing whole;
  Recording recording(space.at("times"));
  Explorer explorer(recording, {}, {});
  explore(Strategy::automatic, field_of(catalog, whole, families), {[] { return false; }},
          explorer);
  Json order = Json::array();
  for (const Trial& trial : explorer.trials()) order.push_back(trial.schedule.text());
  return order;
}

}  // namespace
}  // namespace pooltune

int main() try {
  using namespace pooltune;
  const std::vector<Family> families = cpu::families_for(cpu::supported_targets()[0]);
  Json orders = Json::array();
  for (const Json& space : Json::parse(std::cin)) orders.push_back(order_of(space, families));
  std::cout << orders << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
