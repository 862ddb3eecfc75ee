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

Offsets::Offsets(std::vector<i64> offsets) {
  if (offsets.empty()) throw InputError("lod is empty; it must start with 0");
  if (offsets[0] != 0) throw InputError("lod starts at {}; it must start at 0", offsets[0]);
  const auto fall = std::adjacent_find(offsets.begin(), offsets.end(), std::greater{});
  if (fall != offsets.end()) {
    throw InputError("lod falls from {} to {} at position {}; offsets must never fall", fall[0],
                     fall[1], fall - offsets.begin() + 1);
  }
  rows_ = offsets.back();
  listed_ = std::make_shared<const std::vector<i64>>(std::move(offsets));
}

Offsets::Offsets(const UniformLengths& lengths) : generator_(lengths) {
  for (i64 sequence = 0; sequence < lengths.count; ++sequence) {
    if (__builtin_add_overflow(rows_, length_of(lengths, sequence), &rows_)) {
      throw InputError("lengths add up to more than 63 bits can count");
    }
  }
}

i64 Offsets::sequences() const {
  return generator_ ? generator_->count : static_cast<i64>(listed_->size()) - 1;
}

std::vector<i64> Offsets::values() const {
  if (!generator_) return *listed_;
  std::vector<i64> offsets(generator_->count + 1);
  for (i64 sequence = 0; sequence < generator_->count; ++sequence) {
    offsets[sequence + 1] = offsets[sequence] + length_of(*generator_, sequence);
  }
  return offsets;
}

}  // namespace pooltune
