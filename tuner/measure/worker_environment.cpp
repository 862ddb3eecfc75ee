#include "tuner/measure/worker_environment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>
#include <sched.h>
#include <strings.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

namespace pooltune {
namespace {

// Room for as many cores as Linux has.
std::array<cpu_set_t, 8> first_affinity;

void note_affinity(int /*count*/, char** /*arguments*/, char** /*environment*/) {
  sched_getaffinity(0, sizeof(first_affinity), first_affinity.data());
}

// These run before any shared library's constructor.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kNoteAffinity)(int, char**,
                                                                          char**) = note_affinity;

bool places_have_room_for(int threads) {
  int cores = 0;
  for (int place = 0; place < omp_get_num_places(); ++place)
    cores += omp_get_place_num_procs(place);
  return cores >= threads;
}

// As OMP_PLACES takes them: the user's places, or else one for each core.
std::string places_backwards(bool of_user) {
  std::vector<std::vector<int>> places;
  for (int place = 0; of_user && place < omp_get_num_places(); ++place)
    omp_get_place_proc_ids(place, places.emplace_back(omp_get_place_num_procs(place)).data());
  for (int core = 0; !of_user && core < static_cast<int>(first_affinity.size()) * CPU_SETSIZE;
       ++core) {
    if (CPU_ISSET_S(core, sizeof(first_affinity), first_affinity.data())) places.push_back({core});
  }
  std::vector<std::string> texts;
  texts.reserve(places.size());
  for (const std::vector<int>& cores : places)
    texts.push_back(fmt::format("{{{}}}", fmt::join(cores, ",")));
  return fmt::to_string(fmt::join(texts.rbegin(), texts.rend(), ","));
}

}  // namespace

EnvironmentChanges openmp_settings(int threads, CoreOrder order) {
  EnvironmentChanges changes{{"OMP_DYNAMIC", {}},
                             {"OMP_THREAD_LIMIT", {}},
                             {"OMP_MAX_ACTIVE_LEVELS", {}},
                             {"OMP_NUM_THREADS", {}}};
  const bool keeps_places = places_have_room_for(threads);
  if (!keeps_places) changes.insert({{"OMP_PLACES", {}}, {"GOMP_CPU_AFFINITY", {}}});
  if (order == CoreOrder::backward) changes["OMP_PLACES"] = places_backwards(keeps_places);
  // A thread that moves to another core leaves its warm caches behind.
  const char* binding = std::getenv("OMP_PROC_BIND");
  const auto starts_with = [&](std::string_view word) {
    return strncasecmp(binding, word.data(), word.size()) == 0;
  };
  if (binding == nullptr || !(starts_with("false") || starts_with("close") || starts_with("true")))
    changes["OMP_PROC_BIND"] = "spread";
  return changes;
}

void restore_affinity() { sched_setaffinity(0, sizeof(first_affinity), first_affinity.data()); }

}  // namespace pooltune
