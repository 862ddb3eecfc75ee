#pragma once

#include "kernels/base/arithmetic.h"
#include "kernels/cpu/simd/target.h"

namespace pooltune::cpu {

// Row r of `from` becomes column r of `to`; neither has gaps between its rows. A row of `from` has
// at least 16 bytes. If it has fewer rows than a vector has lanes, that many are read all the same.
// `next` is prefetched meanwhile, unless it is null: as many bytes as the matrix has.
using Transpose = void(const void* from, void* to, i64 rows, i64 columns, const void* next);

struct Transposer {
  i64 vector_bytes;
  Transpose* by_size[4];  // for elements of 1, 2, 4 and 8 bytes
};

Transposer transposer_for(SimdTarget target);

}  // namespace pooltune::cpu
