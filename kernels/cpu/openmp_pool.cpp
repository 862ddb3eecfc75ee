#include "kernels/cpu/openmp_pool.h"

#include <omp.h>
#include <pthread.h>
#include <sys/single_threaded.h>
#include <unistd.h>
#include <atomic>
#include <fstream>
#include <sstream>
#include <string>

#include "kernels/cpu/host.h"

namespace pooltune::cpu {
namespace {

// Whether this process is a copy of another, and has run no new program since. See proc(5).
bool is_forked() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  constexpr int kFieldsBeforeFlags = 6;  // after the name, which may hold anything
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line, '\0');
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  for (int i = 0; i < kFieldsBeforeFlags; ++i) fields >> line;
  unsigned flags = 0;
  fields >> flags;
  return (flags & kForkedWithoutExec) != 0;
}

// libgomp keeps a team for each thread that has led one. A fork copies the forking thread's record
// of it, but not its threads; that thread is the child's first.
class ForkWatch {
 public:
  // The library may have been loaded after the fork.
  ForkWatch() noexcept {
    may_have_lost_team_ = __libc_single_threaded == 0 && is_forked();
    pthread_atfork([] { had_threads_ = __libc_single_threaded == 0; }, nullptr,
                   [] { may_have_lost_team_ = may_have_lost_team_ || had_threads_; });
  }

  static bool is_on_leader_of_lost_team() { return may_have_lost_team_ && gettid() == getpid(); }

 private:
  static inline std::atomic<bool> had_threads_;
  static inline std::atomic<bool> may_have_lost_team_;
};

const ForkWatch fork_watch;

class OpenMpPool : public ThreadPool {
 public:
  void run(int tasks, Task task, const void* context) const override {
    const int threads = openmp_threads();
    if (threads == 1) {
      for (int index = 0; index < tasks; ++index) task(context, index);
      return;
    }
    // The team is the host's usual one, however few the tasks: libgomp ends the threads that a
    // smaller team leaves out, and starts them again for the next. A static schedule gives a thread
    // the same share, and so warm caches, on every call.
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int index = 0; index < tasks; ++index) task(context, index);
  }
};

}  // namespace

int openmp_threads() {
  if (ForkWatch::is_on_leader_of_lost_team()) return 1;
  // OpenMP's default counts the cores of the affinity mask, and knows nothing of quotas.
  static const int kUnset = omp_get_num_procs();
  const int threads = omp_get_max_threads();
  return threads == kUnset ? usable_cores() : threads;
}

const ThreadPool& openmp_pool() {
  static const OpenMpPool kPool;
  return kPool;
}

}  // namespace pooltune::cpu
