#pragma once

#include "kernels/problem/problem.h"

namespace pooltune {

// How an operator combines its inputs, and so how exact its results can be.
struct Accuracy {
  enum class Kind {
    exact,  // selections, and sums of integers
    sum,
    powers,  // a root of a sum of powers
    blend,   // a sum with weights, for which 0 × infinity is not specified
  };

  Kind kind = Kind::exact;
  i64 typical_terms = 1;  // about how many inputs one output is made of
  // Beyond those of the additions: how many roundings there may be, and how much larger each is.
  double extra_roundings = 0;
  double magnification = 1;

  // How many roundings a sum of so many terms may be off by. Errors add up like a random walk; the
  // worst case, linear in the terms, would let a large window lose a tap unnoticed.
  double roundings(i64 terms) const;
  // How many additions may follow each other in such a sum. On constant data their errors do not
  // cancel, and come to about a quarter of a rounding each.
  double longest_chain(i64 terms) const { return 3 * roundings(terms); }
};

Accuracy accuracy_of(const WindowProblem& problem);
Accuracy accuracy_of(const Problem& problem);

}  // namespace pooltune
