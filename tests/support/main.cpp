#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Seeded, so that CI is repeatable. Set RC_PARAMS to explore further. Shrinking a kernel's
  // problem takes minutes, and the failure message holds a config to rerun anyway.
  setenv("RC_PARAMS", "seed=1 noshrink=1", /*overwrite=*/0);
  ::testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
