#include "tuner/measure/device_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "kernels/base/error.h"

namespace pooltune {

DeviceLock::DeviceLock(const std::string& name, const std::function<void()>& on_wait) {
  // Not $TMPDIR, which differs between users and between jobs.
  const char* folder = std::getenv("POOLTUNE_LOCK_DIR");
  const std::string path =
      fmt::format("{}/pooltune-{}.lock", folder != nullptr ? folder : "/tmp", name);
  // In a shared folder, O_CREAT is refused for a file that another user has made.
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  file_ = open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0444);
  if (file_ >= 0) {
    fchmod(file_, 0444);
  } else if (errno == EEXIST) {
    file_ = open(path.c_str(), kFlags);
  }
  if (file_ < 0) {
    throw MachineError(
        "cannot open the timing lock {}: {}; set POOLTUNE_LOCK_DIR to a folder that you may write "
        "to",
        path, std::strerror(errno));
  }
  if (flock(file_, LOCK_EX | LOCK_NB) == 0) return;
  on_wait();
  while (flock(file_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

DeviceLock::~DeviceLock() { close(file_); }

}  // namespace pooltune
