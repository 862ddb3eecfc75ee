#pragma once

#include "kernels/cpu/arithmetic.h"
#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// What a family's preferred schedule does for a whole problem, in vectors. Families are ranked by
// the cycles that this comes to, which need only be right to within a third or so.
// benchmarks/defaults.py says how far the ranking is from the measured one.
struct Effort {
  double loads = 0;  // from the input, each times one of the weights below
  double merges = 0;
  double stores = 0;    // of results
  double overhead = 0;  // cycles for all else: shuffles, scratch, loops and calls

  double cycles(const Arithmetic& arithmetic) const;
};

// What a load weighs, by how it lies. A plain one, aligned but among several streams, weighs 1.
inline constexpr double kSequentialLoad = 0.9;  // aligned, and in memory order
inline constexpr double kUnalignedLoad = 1.3;   // in memory order, but across two cache lines
inline constexpr double kStraddlingLoad = 1.5;  // among several streams, and across two lines
// In memory order, of pixels that end inside a vector.
inline constexpr double kRaggedLoad = 1.4;

// How many vectors hold so many elements.
inline double vectors_for(i64 elements, i64 lanes) { return real(ceil_div(elements, lanes)); }

// Adds the "threads" parameter for so many `units` of work, and sets the offer's cost: the cycles
// from start to end, with those for moving so many `bytes`.
void rate_offer(Offer& offer, double bytes, const Limits& limits, double cycles, i64 units);
// No family can avoid these, and they make small differences in the rest matter less.
double memory_cycles(double bytes);

}  // namespace pooltune::cpu
