#include "tuner/measure/machine_noise.h"

#include <sys/times.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <string>

namespace pooltune {
namespace {

double others_seconds() {
  std::ifstream stat("/proc/stat");
  std::string label;
  std::array<double, 3> user_nice_system{};
  stat >> label >> user_nice_system[0] >> user_nice_system[1] >> user_nice_system[2];
  tms ours{};
  times(&ours);
  const auto own =
      static_cast<double>(ours.tms_utime + ours.tms_stime + ours.tms_cutime + ours.tms_cstime);
  return (user_nice_system[0] + user_nice_system[1] + user_nice_system[2] - own) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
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
  // The counters tick every 10 ms.
  return others_seconds() - others_at_start_ > 0.04 + 0.25 * clock_.seconds();
}

}  // namespace pooltune
