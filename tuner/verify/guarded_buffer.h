#pragma once

#include "kernels/schedule/backend.h"

namespace pooltune {

// Where in its memory a tensor lies. On the host that memory has unmapped pages on both sides, so
// that the first two turn any access before or past the tensor into a crash.
enum class Placement {
  at_start,  // and so aligned to a page; kernels are timed there
  at_end,
  misaligned,  // as far as the tensor's alignment allows
};

// Device memory for a tensor. What lies next to the tensor is a guard zone, which shows a write. It
// reads as NaN, so that a read shows in the results even on a device that has no unmapped pages.
class GuardedBuffer {
 public:
  // `skew` is the offset when it is misaligned, in units of `alignment`; odd, and below 16.
  GuardedBuffer(Backend& backend, i64 bytes, i64 alignment, i64 skew = 1);

  std::byte* data() const { return memory_.get() + offset_; }
  i64 bytes() const { return bytes_; }

  // The contents are lost.
  void move_to(Placement placement);
  // Whether the guards were untouched. They are whole again afterwards.
  bool check_guards();

 private:
  // Their offsets and sizes.
  std::array<std::pair<i64, i64>, 2> guards() const;
  void set_guards();

  Backend* backend_;
  i64 bytes_;
  i64 alignment_;
  i64 skew_;
  i64 margin_;  // on each side, where there are no unmapped pages
  i64 capacity_;
  i64 offset_;
  DeviceMemory memory_;
};

}  // namespace pooltune
