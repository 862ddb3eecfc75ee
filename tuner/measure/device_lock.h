#pragma once

#include <functional>
#include <string>

namespace pooltune {

// Held while a problem is worked on, so that all pooltune processes on a machine take turns on a
// device instead of spoiling each other's times. The system releases it if the holder dies.
class DeviceLock {
 public:
  // Calls `on_wait` first if another process has it.
  DeviceLock(const std::string& name, const std::function<void()>& on_wait);
  ~DeviceLock();
  DeviceLock(const DeviceLock&) = delete;
  DeviceLock& operator=(const DeviceLock&) = delete;

 private:
  int file_ = -1;
};

}  // namespace pooltune
