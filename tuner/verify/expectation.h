#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/problem/problem.h"

namespace pooltune {

// The reference's results for one input: all of them, or a sample if the problem is huge.
class Expectation {
 public:
  // Consecutive output elements.
  struct Stretch {
    i64 first = 0;
    i64 count = 0;
    i64 slot = 0;  // of the first one's result
  };

  // `inputs` is in host memory, and is not kept.
  Expectation(const Problem& problem, const Buffers& inputs);

  const std::vector<Stretch>& stretches() const { return stretches_; }

  // The first difference, in words. `output` and `indices` point at the stretch's first element;
  // indices that are null are not compared.
  std::optional<std::string> compare(const Stretch& stretch, const void* output,
                                     const void* indices) const;

  // The most host memory that an expectation for this problem takes.
  static i64 bytes_for(const Problem& problem);

 private:
  bool accepts(i64 slot, double found) const;
  std::string place_of(i64 position) const;

  Tensors tensors_;
  std::vector<Stretch> stretches_;
  std::vector<double> values_;
  std::vector<double> tolerances_;
  std::vector<i64> indices_;
};

}  // namespace pooltune
