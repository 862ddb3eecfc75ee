#pragma once

#include "kernels/problem/window.h"

namespace pooltune::cpu {

enum class Reduction {
  max,
  argmax,
  sum,
  plain_norm,    // p is 1 or 2
  general_norm,  // any other p
};

// What kernels compute in.
enum class LaneType { i8, i16, f32, f64 };

// How densely a family can hold 8- and 16-bit elements, which depends on what it does to lanes.
enum class Packing {
  none,     // in f32 lanes
  words,    // maxima in 16-bit lanes, which some targets can shuffle
  ordered,  // maxima in lanes of their own size
  pairs,    // sums too, two elements to a lane: for families that never mix lanes
  batched,  // long 8-bit sums too, which the family adds up in short batches
};

// All that a kernel needs to know about the values it reduces.
struct Arithmetic {
  Reduction reduction = Reduction::max;
  DType dtype = DType::f32;
  LaneType lane = LaneType::f32;
  i64 per_lane = 1;  // elements
  DType index_dtype = DType::i64;
  Rounding rounding = Rounding::half_even;
  double p = 2;
  bool negated = false;  // a minimum: the maximum of the negated inputs, negated

  // Not every family is built for these, which would double the build time: a general norm, and f64
  // lanes for a narrower type's very long sums or very large indices.
  bool is_rare() const {
    return reduction == Reduction::general_norm ||
           (lane == LaneType::f64 && dtype != DType::f64 && reduction != Reduction::plain_norm);
  }
  i64 lane_bytes() const { return i64{1} << static_cast<int>(lane); }
};

// A sum in f32 lanes may be this many additions deep. Its error then stays near 1e-6 on ordinary
// data, and under 1e-4 on any.
inline constexpr i64 kMaxF32Chain = 1024;

// What a family does to one output.
struct Workload {
  i64 chain = 1;  // additions, one after the other, at the most
  Packing packing = Packing::none;
};

// The narrowest lanes that keep the result right.
Arithmetic arithmetic_of(const WindowProblem& problem, Workload workload);

}  // namespace pooltune::cpu
