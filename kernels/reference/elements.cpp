#include "kernels/reference/elements.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pooltune::reference {
namespace {

constexpr int kSignBit = 0x8000;

// An IEEE 754 binary format of 16 bits.
struct Format16 {
  int fraction_bits;
  int bias;

  int infinity() const { return (2 * bias + 1) << fraction_bits; }

  double decode(int bits) const {
    const int magnitude = bits & ~kSignBit;
    const int exponent = std::max(magnitude >> fraction_bits, 1);
    const int significand = magnitude - ((exponent - 1) << fraction_bits);
    double value = std::ldexp(significand, exponent - bias - fraction_bits);
    if (magnitude == infinity()) value = std::numeric_limits<double>::infinity();
    if (magnitude > infinity()) value = std::numeric_limits<double>::quiet_NaN();
    return (bits & kSignBit) != 0 ? -value : value;
  }

  std::uint16_t encode(double value) const {
    const int sign = std::signbit(value) ? kSignBit : 0;
    if (std::isnan(value)) return sign | infinity() | (1 << (fraction_bits - 1));
    if (std::abs(value) >= std::ldexp(2, bias)) return sign | infinity();
    const int exponent = std::max(std::ilogb(value), 1 - bias);
    const auto significand =
        static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
    // A significand that rounded up to a power of two carries into the exponent, or to infinity.
    return sign | (((exponent + bias - 1) << fraction_bits) + significand);
  }
};

Format16 format_of(DType dtype) {
  return dtype == DType::f16 ? Format16{10, 15} : Format16{7, 127};
}

std::vector<float> decode_all(DType dtype) {
  std::vector<float> table(1 << 16);
  for (int bits = 0; bits < 1 << 16; ++bits) {
    table[bits] = static_cast<float>(format_of(dtype).decode(bits));
  }
  return table;
}

template <class Integer>
void store_saturated(void* data, i64 position, double value) {
  using Range = std::numeric_limits<Integer>;
  const double rounded = std::nearbyint(value);
  Integer& slot = static_cast<Integer*>(data)[position];
  if (rounded >= static_cast<double>(Range::max())) {
    slot = Range::max();
  } else {
    slot =
        rounded > static_cast<double>(Range::min()) ? static_cast<Integer>(rounded) : Range::min();
  }
}

}  // namespace

double decode_16_bit(DType dtype, std::uint16_t bits) {
  static const std::vector<float> kHalves = decode_all(DType::f16);
  static const std::vector<float> kBrainFloats = decode_all(DType::bf16);
  return (dtype == DType::f16 ? kHalves : kBrainFloats)[bits];
}

void store_element(DType dtype, void* data, i64 position, double value) {
  switch (dtype) {
    case DType::f32:
      static_cast<float*>(data)[position] = static_cast<float>(value);
      return;
    case DType::f64:
      static_cast<double*>(data)[position] = value;
      return;
    case DType::f16:
    case DType::bf16:
      static_cast<std::uint16_t*>(data)[position] = format_of(dtype).encode(value);
      return;
    case DType::i8:
      return store_saturated<std::int8_t>(data, position, value);
    case DType::u8:
      return store_saturated<std::uint8_t>(data, position, value);
    case DType::i32:
      return store_saturated<std::int32_t>(data, position, value);
    case DType::i64:
      return store_saturated<i64>(data, position, value);
  }
}

double round_to(DType dtype, double value) {
  alignas(double) std::byte slot[sizeof(double)];
  store_element(dtype, slot, 0, value);
  return load_element(dtype, slot, 0);
}

i64 load_index(DType dtype, const void* data, i64 position) {
  return dtype == DType::i64 ? static_cast<const i64*>(data)[position]
                             : static_cast<i64>(load_element(dtype, data, position));
}

void store_index(DType dtype, void* data, i64 position, i64 index) {
  if (dtype == DType::i64) {
    static_cast<i64*>(data)[position] = index;
  } else if (dtype == DType::i32) {
    static_cast<std::int32_t*>(data)[position] = static_cast<std::int32_t>(index);
  } else {
    static_cast<std::uint8_t*>(data)[position] = static_cast<std::uint8_t>(index);
  }
}

}  // namespace pooltune::reference
