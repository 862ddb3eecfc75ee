#pragma once

#include <optional>
#include <variant>

#include "kernels/problem/sampling.h"
#include "kernels/problem/sequence.h"
#include "kernels/problem/window.h"

namespace pooltune {

using Problem = std::variant<WindowProblem, SequenceProblem, BilinearProblem, RoiAlignProblem>;

// What a problem reads and writes.
struct Tensors {
  TensorSpec input;
  std::optional<TensorSpec> second;  // offsets, coordinates or boxes
  TensorSpec output;
  std::optional<TensorSpec> indices;

  // A double, since four sizes that each fit 63 bits need not fit together.
  double bytes() const;
};

// Where those tensors lie, in the memory of the device that will run the kernel. They do not
// overlap, and need only the alignment of their element type.
struct Buffers {
  const void* input = nullptr;
  const void* second = nullptr;
  void* output = nullptr;
  void* indices = nullptr;
};

Tensors tensors_of(const Problem& problem);
DType dtype_of(const Problem& problem);
std::optional<Layout> layout_of(const Problem& problem);

// An empty problem has no output, and no kernel is prepared for it.
bool is_empty(const Problem& problem);

// Throws InputError if a size overflows or the index type is too narrow.
void validate(const Problem& problem);

}  // namespace pooltune
