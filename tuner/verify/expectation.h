#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/schedule/backend.h"

namespace pooltune {

// Consecutive output elements.
struct Stretch {
  i64 first = 0;
  i64 count = 0;
};

// How much of the output is compared: all of it if that takes no more than this, and else stretches
// that include the first, middle and last elements.
struct Coverage {
  i64 outputs = i64{1} << 25;
  i64 terms = i64{1} << 30;
  i64 stretches = 64;
};

std::vector<Stretch> stretches_of(const Problem& problem, Coverage coverage);

// The reference's results for some stretches of the output, on one input.
class Expectation {
 public:
  // `inputs` is in host memory, and is not kept.
  Expectation(const Problem& problem, const Buffers& inputs, std::vector<Stretch> stretches);

  // Fills the stretches of every written operand, in the device's memory, with a byte.
  void poison(Backend& backend, const Buffers& device, std::byte value) const;
  // The first difference, in words.
  std::optional<std::string> compare(Backend& backend, const Buffers& device,
                                     bool with_indices) const;
  // Of the stretches as they are. Equal ones need not be compared again.
  size_t digest(Backend& backend, const Buffers& device) const;

  // Whether no result could be right for both. They have the same stretches.
  bool excludes(const Expectation& other) const;

  // The most host memory that an expectation for this problem takes.
  static i64 bytes_for(const Problem& problem);

 private:
  bool accepts(i64 slot, double found) const;
  std::optional<std::string> compare_values(Stretch stretch, i64 slot, const void* values,
                                            bool to_the_sign) const;
  std::optional<std::string> compare_indices(Stretch stretch, i64 slot, const void* indices) const;
  std::string place_of(i64 position) const;

  Operands written_;
  DType dtype_;
  std::vector<Stretch> stretches_;
  // A slot for each element of each stretch.
  std::vector<double> values_;
  std::vector<double> tolerances_;
  std::vector<i64> indices_;
};

}  // namespace pooltune
