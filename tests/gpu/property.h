#pragma once

#include <gtest/gtest.h>

#include "kernels/schedule/catalog.h"
#include "tests/support/generators.h"

namespace pooltune::testing {

// Checks a property whose every case costs a compilation, so it has a count of its own. A
// max_success in RC_PARAMS takes that count's place.
inline void check_cases(int cases, const std::function<void()>& property) {
#ifdef __SANITIZE_ADDRESS__
  cases /= 2;  // each takes over twice as long
#endif
  rc::detail::TestParams params = rc::detail::configuration().testParams;
  if (params.maxSuccess == rc::detail::TestParams().maxSuccess) params.maxSuccess = cases;
  for (const char letter :
       std::string_view(::testing::UnitTest::GetInstance()->current_test_info()->name())) {
    params.seed = random_bits(params.seed, letter);
  }
  params.maxDiscardRatio = 200;
  const auto result =
      rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata{}, params);
  // The draws that RapidCheck would list say less than the failure's own words.
  rc::detail::FailureResult failure;
  if (result.match(failure)) FAIL() << failure.description;
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << "too many cases were discarded";
}

inline Schedule pick_schedule(const Catalog::Entry& entry) {
  const std::vector<Settings> all = entry.offer.space.enumerate();
  return {entry.family->name, all[pick_between(0, std::ssize(all) - 1)]};
}

}  // namespace pooltune::testing
