#include <cmath>

#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"
#include "kernels/reference/summation.h"

namespace pooltune::reference {
namespace {

// One column of one sequence.
struct Column {
  const SequenceProblem& problem;
  const void* input;
  i64 column;
  i64 begin;
  i64 end;

  double at(i64 row) const {
    return load_element(problem.dtype, input, row * problem.width + column);
  }

  Result sum_over(double divisor) const {
    return quotient_of_sum(
        [&](const auto& add) {
          for (i64 row = begin; row < end; ++row) add(at(row));
        },
        divisor);
  }

  Result extreme(double sign) const {
    i64 best = begin;
    for (i64 row = begin + 1; row < end && !std::isnan(at(best)); ++row) {
      if (std::isnan(at(row)) || sign * at(row) > sign * at(best)) best = row;
    }
    return {.value = at(best), .index = best};
  }

  Result reduce() const {
    if (begin == end) return {problem.pad_value};
    const auto length = static_cast<double>(end - begin);
    switch (problem.reduce) {
      case SequenceReduction::sum:
        return sum_over(1);
      case SequenceReduction::average:
        return sum_over(length);
      case SequenceReduction::sqrt:
        return sum_over(std::sqrt(length));
      case SequenceReduction::max:
        return extreme(1);
      case SequenceReduction::min:
        return extreme(-1);
      case SequenceReduction::first:
        return {at(begin)};
      case SequenceReduction::last:
        break;
    }
    return {at(end - 1)};
  }
};

}  // namespace

void evaluate(const SequenceProblem& problem, const Buffers& buffers, i64 first,
              std::span<Result> results) {
  const auto* offsets = buffers.as<const i64>(Role::offsets);
  for (Result& result : results) {
    const i64 sequence = first / problem.width;
    const Column column{problem, buffers[Role::input], first % problem.width, offsets[sequence],
                        offsets[sequence + 1]};
    result = column.reduce();
    if (column.begin < column.end) {
      result.note_source(column.begin * problem.width + column.column);
      result.note_source((column.end - 1) * problem.width + column.column);
    }
    ++first;
  }
}

}  // namespace pooltune::reference
