#include "kernels/problem/sequence.h"

#include <algorithm>
#include <functional>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

i64 length_of(const UniformLengths& lengths, i64 sequence) {
  const u64 choices = static_cast<u64>(lengths.max - lengths.min) + 1;
  return lengths.min + static_cast<i64>(random_bits(lengths.seed, sequence) % choices);
}

}  // namespace

void check_offsets(std::span<const i64> offsets, std::string_view name) {
  if (offsets.empty()) throw InputError("{} is empty; it must start with 0", name);
  if (offsets[0] != 0) throw InputError("{} starts at {}; it must start at 0", name, offsets[0]);
  // Sign bits alone tell, and unlike comparisons they vectorise on every target.
  u64 signs = 0;
#pragma omp simd reduction(| : signs)
  for (size_t i = 1; i < offsets.size(); ++i)
    signs |= static_cast<u64>(offsets[i]) | (static_cast<u64>(offsets[i]) - offsets[i - 1]);
  if (static_cast<i64>(signs) >= 0) return;
  const auto fall = std::adjacent_find(offsets.begin(), offsets.end(), std::greater{});
  throw InputError("{} falls from {} to {} at position {}; offsets must never fall", name, fall[0],
                   fall[1], fall - offsets.begin() + 1);
}

Offsets::Offsets(std::vector<i64> offsets) {
  check_offsets(offsets, "lod");
  sequences_ = std::ssize(offsets) - 1;
  rows_ = offsets.back();
  listed_ = std::make_shared<const std::vector<i64>>(std::move(offsets));
}

Offsets::Offsets(const UniformLengths& lengths) : generator_(lengths), sequences_(lengths.count) {
  for (i64 sequence = 0; sequence < lengths.count; ++sequence) {
    if (__builtin_add_overflow(rows_, length_of(lengths, sequence), &rows_)) {
      throw InputError("lengths add up to more than 63 bits can count");
    }
  }
}

std::vector<i64> Offsets::values() const {
  if (listed_) return *listed_;
  std::vector<i64> offsets(sequences_ + 1);
  for (i64 sequence = 0; sequence < sequences_; ++sequence) {
    offsets[sequence + 1] = generator_ ? offsets[sequence] + length_of(*generator_, sequence)
                                       : share_begin(rows_, sequences_, sequence + 1);
  }
  return offsets;
}

}  // namespace pooltune
