#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "kernels/problem/window.h"

namespace pooltune::cpu {

enum class Reduction {
  max,
  argmax,
  sum,
  plain_norm,    // p is 1 or 2
  general_norm,  // any other p
};

// How densely a family can hold 8- and 16-bit elements, which depends on what it does to lanes.
enum class Packing {
  none,     // in f32 lanes
  words,    // maxima in 16-bit lanes, which some targets can shuffle
  ordered,  // maxima in lanes of their own size
  pairs,    // sums too, two elements to a lane: for families that never mix lanes
  batched,  // long 8-bit sums too, which the family adds up in short batches
};

// What a problem asks of a reducer. simd/select-inl.h finds the one that meets it.
struct Demands {
  Reduction reduction = Reduction::max;
  DType dtype = DType::f32;
  DType index_dtype = DType::i64;
  Rounding rounding = Rounding::half_even;
  double p = 2;
  bool needs_f64 = false;   // lanes: for very long sums, powers or very large indices
  bool fits_words = false;  // an 8-bit sum and its divisor fit 15 bits
  bool may_pack = true;
  bool negated = false;  // a minimum: the maximum of the negated inputs, negated
};

// The same, with the lanes of that reducer.
struct Arithmetic : Demands {
  i64 lane_bytes = 4;
  i64 per_lane = 1;  // elements
};

// A sum in f32 lanes may be this many additions deep, however many terms it has.
inline constexpr i64 kMaxF32Chain = 1024;

// How a family adds up one output.
struct Summation {
  i64 chain = 1;  // additions, one after the other, at the most
  // Sums of f32 and f64 are taken in two levels, and so stay accurate whatever `chain` is.
  bool is_batched = false;
};

// About √terms ÷ 4. If so many terms are summed apart before they join the total, no chain of
// additions gets longer than Accuracy::longest_chain.
constexpr i64 accurate_batch(i64 terms) {
  constexpr i64 kShortSum = 64;
  return terms <= kShortSum ? 1 : i64{1} << ((std::bit_width(static_cast<u64>(terms)) + 1) / 2 - 2);
}

// Nothing if not even f64 lanes would keep the sum accurate.
std::optional<Demands> demands_of(const WindowProblem& problem, Summation summation);

}  // namespace pooltune::cpu
