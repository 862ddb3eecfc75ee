#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernels/base/arithmetic.h"

namespace pooltune {

// The first six hold data. Indices are i64, i32 or u8.
enum class DType { f32, f64, f16, bf16, i8, u8, i32, i64 };

enum class Layout { channels_first, channels_last };

std::string_view name_of(DType dtype);
std::string_view name_of(Layout layout);
i64 size_of(DType dtype);
bool is_float(DType dtype);

// A dense, row-major array.
struct TensorSpec {
  DType dtype = DType::f32;
  std::vector<i64> shape;

  // Both throw InputError if the count does not fit 63 bits.
  i64 elements() const;
  i64 bytes() const;

  bool operator==(const TensorSpec&) const = default;
};

// [batch, channels, spatial…] or [batch, spatial…, channels].
std::vector<i64> image_shape(Layout layout, i64 batch, i64 channels, std::span<const i64> spatial);

}  // namespace pooltune
