#pragma once

#include "kernels/problem/tensor.h"

namespace pooltune {

// Of a float type.
struct Precision {
  double roundoff;  // the largest relative error of one rounding
  double tiniest;   // the gap between subnormal numbers
  double largest;
};

constexpr Precision precision_of(DType dtype) {
  switch (dtype) {
    case DType::f16:
      return {0x1p-11, 0x1p-24, 65504};
    case DType::bf16:
      return {0x1p-8, 0x1p-133, 0x1.fep127};
    case DType::f64:
      return {0x1p-53, 0x1p-1074, 0x1.fffffffffffffp1023};
    default:
      return {0x1p-24, 0x1p-149, 0x1.fffffep127};
  }
}

}  // namespace pooltune
