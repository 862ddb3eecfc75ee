#include "tuner/measure/worker_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ctime>
#include <set>
#include <utility>
#include <vector>

#include "kernels/base/arithmetic.h"
#include "tuner/config/json.h"

namespace pooltune {
namespace {

std::set<pid_t> running_workers;

std::vector<std::string> environment_with(const EnvironmentChanges& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "="))))
      entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(fmt::format("{}={}", name, *value));
  }
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

}  // namespace

WorkerProcess::WorkerProcess(const std::string& executable, const EnvironmentChanges& environment) {
  restore_affinity();
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    throw MachineError("cannot start a worker: {}", std::strerror(errno));
  }
  channel_.emplace(sockets[0]);
  const Channel far_end(sockets[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, sockets[1], kWorkerSocket);
  // Whatever a plugin or a vendor's library prints must not end up among our results.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  std::vector<std::string> arguments{"pooltune", "worker"};
  std::vector<std::string> variables = environment_with(environment);
  const int error = posix_spawn(&pid_, executable.c_str(), &actions, nullptr,
                                c_strings(arguments).data(), c_strings(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw MachineError("cannot start {}: {}", executable, std::strerror(error));
  running_workers.insert(pid_);
}

double WorkerProcess::seconds_of_all() {
  double seconds = 0;
  for (const pid_t worker : running_workers) {
    clockid_t clock{};
    timespec used{};
    if (clock_getcpuclockid(worker, &clock) == 0 && clock_gettime(clock, &used) == 0)
      seconds += real(used.tv_sec) + 1e-9 * real(used.tv_nsec);
  }
  return seconds;
}

WorkerProcess::~WorkerProcess() {
  if (pid_ != 0) reap();
}

// A process that is already dying keeps the status that it was dying with.
int WorkerProcess::reap() {
  kill(pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  running_workers.erase(std::exchange(pid_, 0));
  return status;
}

Json WorkerProcess::call(const Json& request, double time_limit) {
  using Clock = std::chrono::steady_clock;
  channel_->send(json_text(request));
  const Channel::Deadline deadline =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(
                         std::chrono::duration<double>(std::min(time_limit, 1e8)));
  const std::optional<std::string> line = channel_->receive(deadline);
  Json reply = Json::parse(line.value_or(""), nullptr, /*allow_exceptions=*/false);
  if (reply.is_discarded()) {
    const bool has_hung = Clock::now() >= deadline;
    const int status = reap();
    if (has_hung) throw WorkerLost(true, fmt::format("no answer in {:.3g} s", time_limit));
    throw WorkerLost(
        false,
        WIFSIGNALED(status)
            ? fmt::format("its process ended with the signal \"{}\"", strsignal(WTERMSIG(status)))
            : fmt::format("its process exited with the code {}", WEXITSTATUS(status)));
  }
  if (reply.contains("input_error"))
    throw InputError("{}", reply["input_error"].get<std::string>());
  if (reply.contains("machine_error"))
    throw MachineError("{}", reply["machine_error"].get<std::string>());
  if (reply.contains("storage_error"))
    throw StorageError("{}", reply["storage_error"].get<std::string>());
  return reply;
}

}  // namespace pooltune
