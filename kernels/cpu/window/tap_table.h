#pragma once

#include <vector>

#include "kernels/cpu/window/geometry.h"

namespace pooltune::cpu {

// One axis of a tensor that is taken as a flat array, for windows of stride 1 around each element.
struct FlatAxis {
  FlatAxis(const WalkedAxis& axis, i64 pitch)
      : tap_pitch(axis.tap_step * pitch),
        before(std::min(axis.pad_begin / axis.dilation, axis.max_taps())),
        after(std::min(axis.kernel - 1 - axis.pad_begin / axis.dilation, axis.max_taps())) {}

  i64 taps() const { return before + after; }

  i64 tap_pitch;  // in elements
  // Taps on each side of the one at the output's own place.
  i64 before;
  i64 after;
};

// For each element of that array, which of its taps are inside the input, and its divisor. The
// table has a slice's head and tail, and between them as much of what repeats as makes long
// stretches.
class TapTable {
 public:
  struct Entry {
    // A bit per tap: the width's, the height's and the depth's, each first before and then after,
    // from the middle outwards.
    u64 inside;
    double divisor;
  };

  // Elements that follow each other in the table too.
  struct Stretch {
    i64 first;
    i64 count;  // of those at which a vector may start
  };

  TapTable(const Geometry& geometry, i64 lanes);

  i64 size() const { return head_ + middle_ + tail_ + lanes_; }
  std::vector<Entry> entries(const Geometry& geometry) const;
  // The position may lie outside the tensor.
  Stretch stretch_at(i64 position) const;

 private:
  i64 lanes_;
  i64 slice_;
  i64 period_;
  i64 head_ = 0;
  i64 middle_;
  i64 tail_ = 0;
};

}  // namespace pooltune::cpu
