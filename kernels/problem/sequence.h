#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/problem/tensor.h"

namespace pooltune {

enum class SequenceReduction { sum, average, sqrt, max, min, first, last };

// Lengths drawn evenly from [min, max], the same on every machine.
struct UniformLengths {
  i64 count = 0;
  i64 min = 0;
  i64 max = 0;
  u64 seed = 0;

  bool operator==(const UniformLengths&) const = default;
};

// Throws InputError, calling them `name`, unless the offsets start at 0 and never fall.
void check_offsets(std::span<const i64> offsets, std::string_view name);

// Where each sequence begins, and then where the last one ends. Cheap to copy.
class Offsets {
 public:
  Offsets() = default;
  // Sequences as equal in length as they can be.
  Offsets(i64 sequences, i64 rows) : sequences_(sequences), rows_(rows) {}
  // Both throw InputError unless the offsets start at 0, never fall and fit 63 bits.
  explicit Offsets(std::vector<i64> offsets);
  explicit Offsets(const UniformLengths& lengths);

  i64 sequences() const { return sequences_; }
  i64 rows() const { return rows_; }
  std::vector<i64> values() const;
  const std::optional<UniformLengths>& generator() const { return generator_; }

  bool operator==(const Offsets& other) const { return values() == other.values(); }

 private:
  std::shared_ptr<const std::vector<i64>> listed_;
  std::optional<UniformLengths> generator_;
  i64 sequences_ = 0;
  i64 rows_ = 0;
};

// sequence_pool. `offsets` is the batch to tune on: kernels take their offsets, as i64, from their
// operand, and must be right for any with this many sequences and rows.
struct SequenceProblem {
  SequenceReduction reduce = SequenceReduction::sum;
  DType dtype = DType::f32;
  i64 width = 1;
  Offsets offsets;
  double pad_value = 0;
  bool indices = false;
  DType index_dtype = DType::i64;

  bool operator==(const SequenceProblem&) const = default;
};

}  // namespace pooltune
