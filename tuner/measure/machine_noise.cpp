#include "tuner/measure/machine_noise.h"

#include <unistd.h>

#include <sys/resource.h>
#include <array>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>

#include "kernels/base/arithmetic.h"
#include "tuner/measure/worker_process.h"

namespace pooltune {
namespace {

double others_seconds() {
  std::ifstream stat("/proc/stat");
  std::string label;
  std::array<double, 3> user_nice_system{};
  stat >> label >> user_nice_system[0] >> user_nice_system[1] >> user_nice_system[2];
  double own = WorkerProcess::seconds_of_all();
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage used{};
    getrusage(who, &used);
    own += real(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           1e-6 * real(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
  }
  return (user_nice_system[0] + user_nice_system[1] + user_nice_system[2]) /
             real(sysconf(_SC_CLK_TCK)) -
         own;
}

}  // namespace

bool is_virtual_machine() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string word; facts >> word;) {
    // Arm does not say, and its servers are mostly rented.
    if (word == "hypervisor" || word == "implementer") return true;
  }
  return false;
}

NeighbourWatch::NeighbourWatch() : others_at_start_(others_seconds()) {}

bool NeighbourWatch::saw_one() const {
  // The machine's counters tick every 10 ms, so a short watch may be too close to call.
  constexpr double kBusyCores = 0.25;
  constexpr double kTicksOff = 0.03;
  const double others = others_seconds() - others_at_start_;
  const double excess = others - kBusyCores * clock_.seconds();
  if (std::abs(excess) > kTicksOff) return excess > 0;
  return others > kTicksOff / 2 && sees_one_now();
}

bool NeighbourWatch::sees_one_now() {
  constexpr std::chrono::duration<double> kMoment(0.08);
  const double before = others_seconds();
  std::this_thread::sleep_for(kMoment);
  return others_seconds() - before > kMoment.count() / 2;
}

}  // namespace pooltune
