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
enum class LaneType { byte, f32, f64 };

// All that a kernel needs to know about the values it reduces.
struct Arithmetic {
  Reduction reduction = Reduction::max;
  DType dtype = DType::f32;
  LaneType lane = LaneType::f32;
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
  i64 lane_bytes() const { return lane == LaneType::byte ? 1 : (lane == LaneType::f32 ? 4 : 8); }
};

// A sum in f32 lanes may be this many additions deep. Its error then stays near 1e-6 on ordinary
// data, and under 1e-4 on any.
inline constexpr i64 kMaxF32Chain = 1024;

// What a family does to one output.
struct Workload {
  i64 chain = 1;             // additions, one after the other, at the most
  bool takes_bytes = false;  // the family can compute an 8-bit maximum in 8-bit lanes
};

// The narrowest lanes that keep the result right.
Arithmetic arithmetic_of(const WindowProblem& problem, Workload workload);

}  // namespace pooltune::cpu
