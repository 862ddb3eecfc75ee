#pragma once

#include <hwy/aligned_allocator.h>

#include <vector>

#include "kernels/cpu/window/band_kernel.h"

namespace pooltune::cpu {

// How the `shuffle` family computes a row: in steps, each of which loads one or two vectors of
// adjacent inputs and picks every tap of several outputs from them.
class ShuffleProgram {
 public:
  struct Step {
    i64 input;  // offsets within the rows
    i64 output;
    // Vectors: the outputs' factors, and then for each tap the lanes to pick and an extra. For a
    // sum the extra masks out lanes that lack the tap; for indices it is what the column adds to
    // them.
    const std::byte* pattern;
    i64 index;  // added to those indices
    // The same pattern is used so many times, this far apart.
    i64 repeats = 1;
    i64 input_advance = 0;
    i64 output_advance = 0;
    i64 index_advance = 0;
  };

  // How many outputs a step yields away from the borders; 0 if a window does not fit its inputs.
  static i64 outputs_per_step(const Geometry& geometry, i64 lanes, i64 vectors);

  // No window is empty. `factor` is the reducer's.
  ShuffleProgram(const WindowPlan& plan, i64 lanes, i64 vectors, double (*factor)(double divisor));

  // Whether every step's outputs are one whole vector.
  static bool fills_vectors(const Geometry& geometry, i64 lanes) {
    return outputs_per_step(geometry, lanes, 2) == lanes && geometry.output_row % lanes == 0;
  }

  const std::vector<Step>& steps() const { return steps_; }
  // The steps with their repeats.
  i64 vectors() const { return vectors_; }

 private:
  std::vector<Step> steps_;
  i64 vectors_ = 0;
  hwy::AlignedFreeUniquePtr<std::byte[]> patterns_;
};

}  // namespace pooltune::cpu
