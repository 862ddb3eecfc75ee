#include "tuner/config/config.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "kernels/base/error.h"
#include "tests/support/generators.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"

namespace pooltune::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::vector<NamedProblem> read(const std::string& text) {
  return read_config(parse_json(text), "a.json");
}

std::string refusal_of(const std::string& text) {
  try {
    read(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

RC_GTEST_PROP(Config, EveryProblemIsAConfigOfItsOwn, ()) {
  for (int i = 0; i < 30; ++i) {
    const Problem problem = pick_problem();
    if (read_problem(to_config(problem)) != problem) RC_FAIL(to_config_text(problem));
  }
}

RC_GTEST_PROP(Config, EveryPaddleAverageIsAConfigOfItsOwn, ()) {
  const auto numbers = [](size_t count, i64 low, i64 high) {
    std::vector<i64> values(count);
    for (i64& value : values) value = pick_between(low, high);
    return values;
  };
  for (int i = 0; i < 30; ++i) {
    const Problem problem = read_problem({{"op", "paddle.pool2d"},
                                          {"pooling_type", "avg"},
                                          {"shape", numbers(4, 5, 9)},
                                          {"kernel_size", numbers(2, 1, 5)},
                                          {"strides", numbers(2, 1, 6)},
                                          {"paddings", numbers(4, 0, 5)},
                                          {"ceil_mode", pick({false, true})},
                                          {"exclusive", false}});
    if (read_problem(to_config(problem)) != problem) RC_FAIL(to_config_text(problem));
  }
}

TEST(Config, SweepsEveryCombinationAndAppliesDefaultsWhereTheyFit) {
  const auto problems = read(
      R"({"defaults": {"layout": ["nchw", "nhwc"], "dtype": ["f32", "bf16"], "kernel": 2, "stride": 1},
    "problems": [{"name": "a", "op": "max_pool", "shape": {"n": [1, 32], "c": 4, "h": 8, "w": 8}},
                 {"op": "avg_pool", "shape": {"n": 1, "c": 4, "w": 8}, "global": true, "layout": "nwc", "dtype": "f16"},
                 {"op": "sequence_pool", "reduce": "sum", "width": 3, "lengths": [1, 2]}]})");
  std::set<std::string> keys;
  for (const NamedProblem& named : problems) keys.insert(key_of(named.problem));
  EXPECT_EQ(keys.size(), 8U + 1 + 2);
  EXPECT_EQ(problems[7].name, "a");
  EXPECT_EQ(problems[8].name, "avg_pool_1x8x4_global");
}

TEST(Config, TakesFilesAsPeopleSaveThem) {
  EXPECT_EQ(
      read("\xef\xbb\xbf// a note\r\n{\"op\": \"Max_Pool\", /* why */ \"shape\": [1, 2.0, 8e0],\r\n"
           "\"kernel\": 3.0, \"dtype\": \"Float32\", \"padding\": \"SAME\", \"layout\": "
           "\"NCW\"}\r\n")[0]
          .problem,
      read(R"({"op": "max_pool", "shape": [1, 2, 8], "kernel": 3, "padding": [[0, 1]]})")[0]
          .problem);
}

TEST(Config, GivesTwoSpellingsOneKey) {
  const auto problems = read(R"([{"op": "avg_pool", "shape": [1, 2, 6, 6], "output_size": 2},
    {"op": "paddle.pool2d", "pooling_type": "avg", "shape": [1, 2, 6, 6], "kernel_size": 3, "strides": 3}])");
  EXPECT_EQ(key_of(problems[0].problem), key_of(problems[1].problem));
}

TEST(Config, DrawsTheSameLengthsEverywhere) {
  // SplitMix64's first outputs for the seed 0 end in 535, 700 and 679.
  const auto problems = read(
      R"({"op": "sequence_pool", "reduce": "sum", "width": 1, "lengths": {"count": 3, "min": 0, "max": 999}})");
  EXPECT_THAT(std::get<SequenceProblem>(problems[0].problem).offsets.values(),
              ::testing::ElementsAre(0, 535, 1235, 1914));
}

TEST(Config, NamesThePlaceTheKeyWhatWasFoundAndWhatIsRight) {
  EXPECT_EQ(
      refusal_of(
          R"([{"op": "max_pool", "shape": [1, 1, 4], "kernel": 2}, {"name": "b", "op": "max_pool", "shape": [1, 1, 4, 4], "kernel": [2, 0]}])"),
      "a.json: problem 2 (b): kernel[1] is 0; it must be a whole number of at least 1 that fits 63 "
      "bits");
  const std::string start = R"({"op": "max_pool", "shape": [1, 1, 4, 4], )";
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("kernel_size": 2})", R"(nearest known one is "kernel")"},
      {R"("kernel": 2, "kernel": 3})", "repeated"},
      {R"("kernel": "2"})", R"(kernel is "2")"},
      {R"("kernel": 2,})", "line 1"},
      {R"("global": true, "stride": 2})", "stride contradicts global"},
      {R"("kernel": 2, "divisor": 4})", "max_pool: unknown key"},
      {R"("kernel": 2, "layout": ["nchw", "nhwc"]})", "to sweep layouts"},
      {R"("kernel": 2, "dtype": []})", "at least one"},
      {R"("kernel": 2, "padding": 9223372036854775807})", "2^61"},
      {R"("kernel": 18446744073709551615})", "63 bits"},
      {R"("kernel": 2, "space": {"threads": ["two"]}})", "space.threads[0]"},
      {R"("stride": 2})", "one of kernel, global and output_size"}};
  for (const auto& [rest, expected] : cases)
    EXPECT_THAT(refusal_of(start + rest), HasSubstr(expected));
}

TEST(Config, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(refusal_of(std::string(1'000'000, '[')), HasSubstr("32 levels"));
  const Json many(std::vector<int>(400, 1));
  const Json sweep{
      {"op", "max_pool"}, {"kernel", 1}, {"shape", {{"n", many}, {"c", many}, {"w", many}}}};
  EXPECT_THAT(refusal_of(sweep.dump()), HasSubstr("100000 problems"));
  EXPECT_THAT(
      refusal_of(
          R"({"op": "sequence_pool", "reduce": "sum", "width": 1, "lengths": {"count": 1e12, "min": 1, "max": 2}})"),
      AllOf(HasSubstr("count"), HasSubstr("67108864")));
}

}  // namespace
}  // namespace pooltune::testing
