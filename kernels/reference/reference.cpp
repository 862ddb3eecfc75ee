#include "kernels/reference/reference.h"

#include <array>

#include "kernels/reference/elements.h"

namespace pooltune::reference {

void evaluate(const Problem& problem, const Buffers& buffers, i64 first,
              std::span<Result> results) {
  std::visit([&](const auto& kind) { evaluate(kind, buffers, first, results); }, problem);
}

void run(const Problem& problem, const Buffers& buffers) {
  constexpr i64 kChunk = 512;
  const Operands operands = operands_of(problem);
  const Operand& output = operands[Role::output];
  const Operand* indices = operands.find(Role::indices);
  const i64 outputs = output.elements();
#pragma omp parallel for schedule(dynamic) if (outputs > 16 * kChunk)
  for (i64 first = 0; first < outputs; first += kChunk) {
    std::array<Result, kChunk> results;
    const i64 count = std::min(kChunk, outputs - first);
    evaluate(problem, buffers, first, std::span(results).first(count));
    for (i64 i = 0; i < count; ++i) {
      store_element(output.dtype, buffers[Role::output], first + i, results[i].value);
      if (indices != nullptr && indices->is_written()) {
        store_index(indices->dtype, buffers[Role::indices], first + i, results[i].index);
      }
    }
  }
}

}  // namespace pooltune::reference
