#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "kernels/problem/problem.h"

// What every operator means, as plain loops in f64. It shares no arithmetic with the fast kernels,
// not even the bounds of a window, so that a fault in one cannot hide in the other.
namespace pooltune::reference {

// One output element.
struct Result {
  double value = 0;  // before rounding to a float type; an integer average is already rounded
  // For a sum, what it would be if all terms were positive, and their number. Rounding errors
  // grow with both. A selection, such as a maximum, has no terms and must be exact.
  double magnitude = 0;
  i64 terms = 0;
  i64 index = -1;
  // The lowest and the highest position of the input that it was made of; none if first > last.
  i64 first_source = std::numeric_limits<i64>::max();
  i64 last_source = -1;

  void note_source(i64 position) {
    first_source = std::min(first_source, position);
    last_source = std::max(last_source, position);
  }
};

// Computes the output elements from `first` on, in memory order. Only the inputs of `buffers` are
// used; they are in host memory.
void evaluate(const WindowProblem&, const Buffers& buffers, i64 first, std::span<Result> results);
void evaluate(const SequenceProblem&, const Buffers& buffers, i64 first, std::span<Result> results);
void evaluate(const BilinearProblem&, const Buffers& buffers, i64 first, std::span<Result> results);
void evaluate(const RoiAlignProblem&, const Buffers& buffers, i64 first, std::span<Result> results);
void evaluate(const Problem&, const Buffers& buffers, i64 first, std::span<Result> results);

// Computes the whole problem into host buffers.
void run(const Problem& problem, const Buffers& buffers);

}  // namespace pooltune::reference
