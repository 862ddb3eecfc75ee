#include "kernels/gpu/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <vector>

namespace pooltune::gpu {
namespace {

// It ends with _exit, since the parent's destructors would release the parent's device.
[[noreturn]] void be_child(const std::function<void(int)>& task, int number) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_files{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  try {
    task(number);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

int run_in_children(int count, const std::function<void(int)>& task) {
  std::vector<pid_t> children;
  for (int number = 0; number < count; ++number) {
    const pid_t child = fork();
    if (child == 0) be_child(task, number);
    if (child > 0) children.push_back(child);
  }
  int returned = 0;
  for (const pid_t child : children) {
    int status = 1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    returned += status == 0 ? 1 : 0;
  }
  return returned;
}

}  // namespace pooltune::gpu
