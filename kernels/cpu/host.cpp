#include "kernels/cpu/host.h"

#include <fmt/core.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

namespace pooltune::cpu {
namespace {

namespace fs = std::filesystem;

// The first processor's entries in /proc/cpuinfo.
std::map<std::string, std::string> cpu_facts() {
  std::map<std::string, std::string> facts;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    const std::string value = line.substr(colon + 2);
    facts[line.substr(0, line.find_last_not_of("\t ", colon - 1) + 1)] =
        value.substr(0, value.find_last_not_of(' ') + 1);
  }
  return facts;
}

// This process's control groups and all above them, any of which may set a limit. `controller`
// finds them in a version 1 hierarchy.
std::vector<fs::path> control_groups(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream file("/proc/self/cgroup");
  for (std::string id, names, group; std::getline(file, id, ':') &&
                                     std::getline(file, names, ':') && std::getline(file, group);) {
    if (!names.empty() && ("," + names + ",").find("," + controller + ",") == std::string::npos)
      continue;
    folders.push_back(fs::path("/sys/fs/cgroup") / names);
    for (const fs::path& part : fs::path(group).relative_path())
      folders.push_back(folders.back() / part);
  }
  return folders;
}

// The numbers at the start of a file; none if it is missing or says "max".
std::vector<i64> numbers_in(const fs::path& path) {
  std::ifstream file(path);
  std::vector<i64> numbers;
  for (i64 number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

int count_usable_cores() {
  // OpenMP remembers the affinity that the process started with, even once it has pinned threads.
  i64 cores = omp_get_num_procs();
  for (const fs::path& group : control_groups("cpu")) {
    std::vector<i64> quota = numbers_in(group / "cpu.max");
    for (const char* version_1 : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const i64 number : numbers_in(group / version_1)) quota.push_back(number);
    }
    if (quota.size() == 2) cores = std::min(cores, std::max<i64>(quota[0] / quota[1], 1));
  }
  return static_cast<int>(cores);
}

}  // namespace

std::string cpu_model() {
  auto facts = cpu_facts();
  if (facts.contains("CPU part"))
    return fmt::format("Arm {} part {}", facts["CPU implementer"], facts["CPU part"]);
  return fmt::format("{} {}.{}", facts["model name"], facts["cpu family"], facts["model"]);
}

int usable_cores() {
  static const int kCores = count_usable_cores();
  return kCores;
}

i64 usable_memory() {
  i64 bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const fs::path& group : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      for (const i64 limit : numbers_in(group / name)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

i64 last_cache_bytes() {
  // Where the system does not say, assume a large server's.
  i64 kib = 64 << 10;
  for (int level = 0; level < 5; ++level) {
    const auto size =
        numbers_in(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", level));
    if (!size.empty()) kib = size[0];
  }
  return kib << 10;
}

}  // namespace pooltune::cpu
