#pragma once

#include "kernels/cpu/window/geometry.h"

namespace pooltune::cpu {

// Consecutive windows along one axis, of which none begins after the first has ended. Each is then
// a left stretch that ends there and a right one that begins there, and neighbours extend each
// other's stretches by a few taps. So, as in van Herk's method, a window's cost barely grows with
// its size, and nothing is ever subtracted.
//
//   taps       0 1 2 3 4 | 5 6
//   window 0   L L L L L |        the lefts are made from right to left,
//   window 1     L L L L | R      the rights from left to right,
//   window 2       L L L | R R    and each window merges one of each
struct WindowBlock {
  static constexpr i64 kMost = 16;
  // Sums of f32 and f64 over more taps than kLongSum are made of batches.
  static constexpr i64 kLongSum = 48;
  static constexpr i64 kBatch = 16;

  // The longest chain of additions in a window: a batch, the batches, and two taps for each window.
  static i64 chain(const Axis& axis, DType dtype) {
    const i64 taps = axis.max_taps();
    return size_of(dtype) < 4 ? taps : std::min(taps, kBatch + taps / kBatch + 2 * kMost);
  }

  // As many as there are from `first` on, up to `most`. None is empty.
  WindowBlock(const WalkedAxis& axis, i64 first, i64 most) {
    // Neighbours with dilation have few taps in common, if any.
    most = std::min(most, axis.dilation == 1 ? kMost : 1);
    do {
      taps[count] = axis.run(first + count, first + count + 1).taps;
    } while (begin(count) <= end(0) && ++count < most);
  }

  // In taps from the first window's first.
  i64 begin(i64 window) const { return taps[window].first - taps[0].first; }
  i64 end(i64 window) const { return begin(window) + taps[window].count; }

  i64 count = 0;
  Taps taps[kMost];
};

// About how many taps a block loads for each of its windows, if it may have `most`.
double taps_per_window(const WalkedAxis& axis, i64 most);

// The output rows of one WindowBlock, and one tile of their width.
struct RowBlock {
  Taps layers;
  WindowBlock rows;
  i64 input;   // where the first input row begins
  i64 output;  // likewise
  i64 column_begin;
  i64 column_end;

  double divisor(const Geometry& geometry, i64 row) const {
    if (geometry.divisor != 0) return static_cast<double>(geometry.divisor);
    return std::max(
        1.0, static_cast<double>(layers.counted) * static_cast<double>(rows.taps[row].counted));
  }
};

// Cuts the output into RowBlocks. A unit of work is one row of one tile.
struct Tiling {
  i64 pixels;  // per tile
  i64 rows;    // per block, at the most

  i64 units(const Geometry& geometry) const {
    return geometry.output_rows() * ceil_div(geometry.width.out, pixels);
  }
  // The block that starts with the unit `begin`, and stops at `end` or sooner.
  RowBlock block(const Geometry& geometry, i64 begin, i64 end) const;
};

// The input pixels under some output pixels.
struct Reach {
  i64 begin;
  i64 end;

  Reach within(const Axis& axis) const {
    return {std::clamp<i64>(begin, 0, axis.in), std::clamp<i64>(end, 0, axis.in)};
  }
};

// Padding included.
Reach reach_of(const Axis& axis, i64 begin, i64 end);

// How many consecutive windows, padding included, lie within `capacity` pixels; 0 if none does.
i64 windows_within(const Axis& axis, i64 capacity);

// Makes tiles of at most `pixels` equal, and small enough for each thread to have one.
i64 even_tile(const Geometry& geometry, i64 pixels, i64 threads);

}  // namespace pooltune::cpu
