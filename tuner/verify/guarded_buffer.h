#pragma once

#include "kernels/schedule/backend.h"

namespace pooltune {

// Device memory between two guard zones, which show a write past either end. They read as NaN,
// so that a read past an end shows in the results.
class GuardedBuffer {
 public:
  GuardedBuffer(Backend& backend, i64 bytes);

  std::byte* data() const { return memory_.get() + kGuardBytes; }
  i64 bytes() const { return bytes_; }

  // Whether the guards were untouched. They are whole again afterwards.
  bool check_guards();

 private:
  static constexpr i64 kGuardBytes = 4096;

  void set_guards();

  Backend* backend_;
  i64 bytes_;
  DeviceMemory memory_;
};

}  // namespace pooltune
