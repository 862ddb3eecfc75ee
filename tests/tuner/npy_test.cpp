#include "tuner/base/npy.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <sstream>

#include "kernels/base/error.h"
#include "tests/support/generators.h"

namespace pooltune::testing {
namespace {

std::string file_with(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) + '\0' + header +
         data;
}

npy::Array read(const std::string& bytes) {
  std::istringstream stream(bytes);
  return npy::read(stream);
}

TEST(Npy, ReadsFortranOrderAndBigEndian) {
  const npy::Array array =
      read(file_with("{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3), }", "AaDdBbEeCcFf"));
  EXPECT_EQ(std::string(reinterpret_cast<const char*>(array.data.data()), array.data.size()),
            "aAbBcCdDeEfF");
}

TEST(Npy, DoesNotAllocateWhatAHeaderOnlyClaims) {
  EXPECT_THROW(
      read(file_with("{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000000000,)}",
                     "1234")),
      InputError);
}

RC_GTEST_PROP(Npy, ADamagedFileIsRefusedOrHasAsMuchDataAsItsShape, ()) {
  for (int i = 0; i < 50; ++i) {
    std::string bytes =
        file_with("{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3), }", "AaDdBbEeCcFf");
    bytes[pick_between(0, std::ssize(bytes) - 1)] =
        pick({'\0', '9', '1', ',', '(', ')', '\'', '-', '\xff'});
    if (pick_between(0, 3) == 0) bytes.resize(pick_between(0, std::ssize(bytes)));
    try {
      const npy::Array array = read(bytes);
      RC_ASSERT((TensorSpec{DType::u8, array.shape}.elements() * (array.type[1] - '0')) ==
                std::ssize(array.data));
    } catch (const InputError& error) {
      RC_ASSERT(std::string(error.what()).starts_with("it"));
    }
  }
}

}  // namespace
}  // namespace pooltune::testing
