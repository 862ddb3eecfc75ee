#include "tuner/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace pooltune {

Channel::~Channel() { close(socket_); }

void Channel::send(std::string line) const {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

std::optional<std::string> Channel::receive(Deadline deadline) {
  size_t end = pending_.find('\n');
  while (end == std::string::npos) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd readable{.fd = socket_, .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(std::clamp<int64_t>(left.count(), 0, 60'000))) <= 0) {
      if (left.count() <= 0) return std::nullopt;
      continue;
    }
    std::array<char, 16384> buffer;
    const ssize_t count = read(socket_, buffer.data(), buffer.size());
    if (count <= 0) return std::nullopt;
    pending_.append(buffer.data(), count);
    end = pending_.find('\n', pending_.size() - count);
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

}  // namespace pooltune
