#include "kernels/base/digest.h"

#include <fmt/core.h>

#include "kernels/base/arithmetic.h"

namespace pooltune {

std::string digest_of(std::string_view bytes) {
  u64 low = 0;
  u64 high = 1;
  for (const unsigned char byte : bytes) {
    low = random_bits(low, byte);
    high = random_bits(high, low);
  }
  return fmt::format("{:016x}{:016x}", high, low);
}

}  // namespace pooltune
