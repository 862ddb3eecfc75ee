#include "kernels/problem/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

struct DTypeFacts {
  std::string_view name;
  i64 size;
  bool is_float;
};

const DTypeFacts& facts_of(DType dtype) {
  static constexpr std::array<DTypeFacts, 8> kFacts{{{"f32", 4, true},
                                                     {"f64", 8, true},
                                                     {"f16", 2, true},
                                                     {"bf16", 2, true},
                                                     {"i8", 1, false},
                                                     {"u8", 1, false},
                                                     {"i32", 4, false},
                                                     {"i64", 8, false}}};
  return kFacts[static_cast<size_t>(dtype)];
}

// Zero extents are skipped by the overflow check, so that strides of empty tensors fit as well.
i64 checked_product(const std::vector<i64>& shape, i64 factor) {
  for (const i64 extent : shape) {
    if (__builtin_mul_overflow(factor, std::max<i64>(extent, 1), &factor)) {
      throw InputError("shape [{}] is too large: its byte count must fit 63 bits",
                       fmt::join(shape, ", "));
    }
  }
  return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : factor;
}

}  // namespace

std::string_view name_of(DType dtype) { return facts_of(dtype).name; }

std::string_view name_of(Layout layout) {
  return layout == Layout::channels_first ? "channels_first" : "channels_last";
}

i64 size_of(DType dtype) { return facts_of(dtype).size; }

bool is_float(DType dtype) { return facts_of(dtype).is_float; }

i64 TensorSpec::elements() const { return checked_product(shape, 1); }

i64 TensorSpec::bytes() const { return checked_product(shape, size_of(dtype)); }

std::vector<i64> image_shape(Layout layout, i64 batch, i64 channels, std::span<const i64> spatial) {
  std::vector<i64> shape(spatial.size() + 2, channels);
  shape[0] = batch;
  std::copy(spatial.begin(), spatial.end(),
            shape.begin() + (layout == Layout::channels_first ? 2 : 1));
  return shape;
}

}  // namespace pooltune
