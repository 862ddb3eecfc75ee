#pragma once

#include "kernels/base/arithmetic.h"
#include "kernels/cpu/simd/target.h"

namespace pooltune::cpu {

// Between `lanes` rows of `length` elements, and `length` rows of `lanes`. `lanes` is a multiple of
// 16 and of a vector's.
struct Transposes {
  // A row has at least 16 bytes. `next`, unless it is null, is as large as `from`, and is
  // prefetched.
  void (*interleave)(const void* from, void* to, i64 lanes, i64 length, const void* next);
  // If `length` is less than a vector's lanes, that many rows are read all the same.
  void (*take_apart)(const void* from, void* to, i64 lanes, i64 length);
};

struct Transposer {
  i64 vector_bytes;
  Transposes by_size[4];  // for elements of 1, 2, 4 and 8 bytes
};

Transposer transposer_for(SimdTarget target);

}  // namespace pooltune::cpu
