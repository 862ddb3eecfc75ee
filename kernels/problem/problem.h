#pragma once

#include <optional>
#include <variant>

#include "kernels/problem/operand.h"
#include "kernels/problem/sampling.h"
#include "kernels/problem/sequence.h"
#include "kernels/problem/window.h"

namespace pooltune {

using Problem = std::variant<WindowProblem, SequenceProblem, BilinearProblem, RoiAlignProblem>;

Operands operands_of(const Problem& problem);

Sizes sizes_of(const Problem& problem);
// With another batch, and other rows or boxes. Sequences get equal lengths.
Problem resized(Problem problem, Sizes sizes);

DType dtype_of(const Problem& problem);
std::optional<Layout> layout_of(const Problem& problem);

// An empty problem has no output, and no kernel is prepared for it.
bool is_empty(const Problem& problem);

// Throws InputError if a size overflows or the index type is too narrow.
void validate(const Problem& problem);

}  // namespace pooltune
