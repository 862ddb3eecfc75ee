#include "kernels/problem/operand.h"

#include <cmath>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

template <class Coordinate>
void check_image_numbers(const Coordinate* boxes, Sizes sizes) {
  for (i64 box = 0; box < sizes.count; ++box) {
    const double image = boxes[5 * box];
    if (image >= 0 && image < static_cast<double>(sizes.batch) &&
        image == static_cast<double>(static_cast<i64>(image)))
      continue;
    throw InputError("rois[{}] has the image number {}; it must be a whole number from 0 to {}",
                     box, image, sizes.batch - 1);
  }
}

}  // namespace

const Operand* Operands::find(Role role) const {
  for (const Operand& operand : *this) {
    if (operand.role == role) return &operand;
  }
  return nullptr;
}

const Operand& Operands::operator[](Role role) const {
  if (const Operand* operand = find(role)) return *operand;
  throw Error("the problem has no {}", name_of(role));
}

double Operands::bytes(Access access) const {
  double sum = 0;
  for (const Operand& operand : *this) {
    if (operand.access == access) sum += static_cast<double>(operand.bytes());
  }
  return sum;
}

void check_contents(const Operand& operand, Sizes sizes, const void* data) {
  if (std::holds_alternative<Offsets>(operand.contents)) {
    const std::span offsets(static_cast<const i64*>(data), sizes.batch + 1);
    check_offsets(offsets, "the list of offsets");
    if (offsets.back() != sizes.count) {
      throw InputError("the offsets end at {}, but the input has {} rows", offsets.back(),
                       sizes.count);
    }
  } else if (std::holds_alternative<Boxes>(operand.contents)) {
    if (operand.dtype == DType::f64)
      return check_image_numbers(static_cast<const double*>(data), sizes);
    check_image_numbers(static_cast<const float*>(data), sizes);
  }
}

}  // namespace pooltune
