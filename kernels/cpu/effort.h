#pragma once

#include "kernels/cpu/arithmetic.h"
#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// What a family's preferred schedule does for a whole problem, in vectors. Families are ranked by
// the cycles that this comes to, which need only be right to within a third or so.
struct Effort {
  double loads = 0;  // from the input
  double merges = 0;
  double stores = 0;  // of results
  double cycles = 0;  // for all else: shuffles, scratch, loops and calls

  double total_cycles(const Arithmetic& arithmetic) const;
};

// So that counts can be multiplied without overflow.
inline double real(i64 count) { return static_cast<double>(count); }

// How many vectors hold so many elements.
inline double vectors_for(i64 elements, i64 lanes) { return real(ceil_div(elements, lanes)); }

// Adds the "threads" parameter for so many `units` of work, and sets the offer's fitness.
void rate_offer(Offer& offer, const Problem& problem, const Limits& limits, double cycles,
                i64 units);

// The cycles behind a fitness that was rated for one thread.
double cycles_of(const Offer& offer, const Problem& problem);

}  // namespace pooltune::cpu
