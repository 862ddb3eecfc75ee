#pragma once

#include <cstdint>

#include "kernels/problem/tensor.h"

// Tensor elements as doubles, one at a time.
namespace pooltune::reference {

double decode_16_bit(DType dtype, std::uint16_t bits);

inline double load_element(DType dtype, const void* data, i64 position) {
  switch (dtype) {
    case DType::f32:
      return static_cast<const float*>(data)[position];
    case DType::f64:
      return static_cast<const double*>(data)[position];
    case DType::f16:
    case DType::bf16:
      return decode_16_bit(dtype, static_cast<const std::uint16_t*>(data)[position]);
    case DType::i8:
      return static_cast<const std::int8_t*>(data)[position];
    case DType::u8:
      return static_cast<const std::uint8_t*>(data)[position];
    case DType::i32:
      return static_cast<const std::int32_t*>(data)[position];
    case DType::i64:
      break;
  }
  return static_cast<double>(static_cast<const i64*>(data)[position]);
}

// Rounds once, to nearest even. Integers saturate.
void store_element(DType dtype, void* data, i64 position, double value);

// What `store_element` and then `load_element` would give.
double round_to(DType dtype, double value);

// −1 is stored with all bits set, so a u8 index comes back as 255.
i64 load_index(DType dtype, const void* data, i64 position);
void store_index(DType dtype, void* data, i64 position, i64 index);

}  // namespace pooltune::reference
