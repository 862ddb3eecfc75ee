#include <gtest/gtest.h>

#include <cmath>

#include "kernels/reference/elements.h"

namespace pooltune::reference {
namespace {

TEST(Elements, EverySixteenBitFloatSurvivesARoundTrip) {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    for (int bits = 0; bits < 1 << 16; ++bits) {
      const double value = decode_16_bit(dtype, bits);
      std::uint16_t stored = 0;
      store_element(dtype, &stored, 0, value);
      ASSERT_TRUE(std::isnan(value) ? std::isnan(decode_16_bit(dtype, stored)) : stored == bits)
          << bits;
    }
  }
}

TEST(Elements, RoundToNearestEvenAndOverflowAtTheRightPlace) {
  EXPECT_EQ(decode_16_bit(DType::f16, 0x3c00), 1);
  EXPECT_EQ(round_to(DType::f16, 2049), 2048);
  EXPECT_EQ(round_to(DType::f16, 2051), 2052);
  EXPECT_EQ(round_to(DType::f16, 65519), 65504);
  EXPECT_EQ(round_to(DType::f16, 65520), INFINITY);
  EXPECT_EQ(round_to(DType::f16, 0x1.8p-24), 0x1p-23);
  EXPECT_EQ(round_to(DType::bf16, 257), 256);
  EXPECT_EQ(round_to(DType::bf16, 259), 260);
}

TEST(Elements, IntegersSaturate) {
  EXPECT_EQ(round_to(DType::i8, -INFINITY), -128);
  EXPECT_EQ(round_to(DType::i8, 127.5), 127);
  EXPECT_EQ(round_to(DType::u8, 2.5), 2);
  EXPECT_EQ(round_to(DType::u8, 1e9), 255);
}

}  // namespace
}  // namespace pooltune::reference
