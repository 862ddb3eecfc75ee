#include "tuner/measure/worker_environment.h"

#include <omp.h>
#include <sched.h>
#include <strings.h>
#include <algorithm>
#include <array>
#include <cstdlib>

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

}  // namespace

EnvironmentChanges openmp_settings(int threads) {
  EnvironmentChanges changes{{"OMP_DYNAMIC", {}},
                             {"OMP_THREAD_LIMIT", {}},
                             {"OMP_MAX_ACTIVE_LEVELS", {}},
                             {"OMP_NUM_THREADS", {}}};
  if (!places_have_room_for(threads))
    changes.insert({{"OMP_PLACES", {}}, {"GOMP_CPU_AFFINITY", {}}});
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
