#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace pooltune {

// The socket between pooltune and its worker is this descriptor in the worker.
inline constexpr int kWorkerSocket = 3;

// Lines of text over a socket, which it owns.
class Channel {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  explicit Channel(int socket) : socket_(socket) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // Does nothing if the other end is gone; `receive` tells.
  void send(std::string line) const;
  // Nothing if the other end is gone or the deadline has passed.
  std::optional<std::string> receive(Deadline deadline = Deadline::max());

 private:
  int socket_;
  std::string pending_;
};

}  // namespace pooltune
