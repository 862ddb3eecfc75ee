// Values at the edges of their types, under every schedule of every SIMD target.

#include <gtest/gtest.h>

#include <fmt/core.h>
#include <cmath>

#include "kernels/problem/accuracy.h"
#include "kernels/reference/elements.h"
#include "kernels/schedule/catalog.h"
#include "tests/support/host.h"

namespace pooltune::testing {
namespace {

struct Output {
  double value;
  i64 index;
};

// `pattern` is repeated along the width, in 19 channels, in both layouts. `op` holds the config's
// keys but for those of the shape.
void for_each_output(std::string_view op, int height, int width, const std::vector<double>& pattern,
                     const std::function<void(Output)>& expect) {
  constexpr i64 kChannels = 19;
  for (const bool is_last : {false, true}) {
    const std::string config = fmt::format(
        fmt::runtime(is_last ? R"({{{0}, "shape": [1, {2}, {3}, {1}], "layout": "nhwc"}})"
                             : R"({{{0}, "shape": [1, {1}, {2}, {3}]}})"),
        op, kChannels, height, width);
    const Problem problem = problem_of(config.c_str());
    const Operands operands = operands_of(problem);
    const DType dtype = dtype_of(problem);
    const i64 outputs = operands[Role::output].elements();
    std::vector<double> input(operands[Role::input].elements());
    for (i64 i = 0; i < std::ssize(input); ++i)
      reference::store_element(dtype, input.data(), i,
                               pattern[i / (is_last ? kChannels : 1) % pattern.size()]);
    for (const cpu::SimdTarget target : cpu::supported_targets()) {
      const auto backend = cpu::open_backend(target);
      const Catalog catalog(backend->families, problem, {.threads = 2});
      for (const Schedule& schedule : catalog.schedules(Purpose::candidate)) {
        SCOPED_TRACE(fmt::format("{} {} {}", config, name_of(target), schedule.text()));
        const auto kernel = catalog.prepare(schedule);
        std::vector<double> output(outputs);
        std::vector<i64> indices(outputs);
        kernel->run({{Role::input, input.data()},
                     {Role::output, output.data()},
                     {Role::indices, indices.data()}},
                    {.workspace = backend->allocate(kernel->workspace_bytes()).get()});
        for (i64 i = 0; i < outputs && !::testing::Test::HasFailure(); ++i)
          expect({reference::load_element(dtype, output.data(), i), indices[i]});
      }
    }
  }
}

TEST(Values, PowersNeitherUnderflowNorOverflow) {
  for (const double unit : {1e-170, 1e170}) {
    for_each_output(R"("op": "lp_pool", "p": 2, "dtype": "f64", "kernel": [1, 2])", 2, 40,
                    {3 * unit, 4 * unit},
                    [&](Output output) { EXPECT_NEAR(output.value / unit, 5, 1e-14); });
  }
  for (const double unit : {1e-25, 1e25}) {
    for_each_output(R"("op": "lp_pool", "p": 2, "kernel": [1, 2])", 2, 40, {3 * unit, 4 * unit},
                    [&](Output output) { EXPECT_NEAR(output.value / unit, 5, 2e-6); });
  }
}

TEST(Values, AnAverageDoesNotOverflowOnTheWay) {
  for (const char* op :
       {R"("op": "avg_pool", "kernel": [1, 2])", R"("op": "avg_pool", "global": true)"}) {
    for_each_output(op, 2, 40, {3e38}, [](Output output) { EXPECT_FLOAT_EQ(output.value, 3e38); });
  }
  for_each_output(R"("op": "avg_pool", "dtype": "f64", "kernel": 2)", 2, 40, {1.7e308},
                  [](Output output) { EXPECT_DOUBLE_EQ(output.value, 1.7e308); });
}

TEST(Values, AMaximumIsTheZeroThatItsIndexNames) {
  for (const char* dtype : {"f32", "f16", "bf16", "f64"}) {
    for (const double first : {0.0, -0.0}) {
      const std::string op = fmt::format(
          R"("op": "max_pool", "dtype": "{}", "kernel": [1, 2], "indices": "plane")", dtype);
      for_each_output(op, 2, 40, {first, -first}, [&](Output output) {
        EXPECT_EQ(output.index % 2, 0);
        EXPECT_EQ(std::signbit(output.value), std::signbit(first));
      });
    }
  }
}

// Its rounding errors all have one sign, and so do not cancel.
TEST(Values, TheAverageOfAConstantIsWithinTheBound) {
  for (const int side : {13, 32, 100}) {
    const std::string op = fmt::format(R"("op": "avg_pool", "kernel": {}, "stride": 1)", side);
    const double bound = Accuracy{Accuracy::Kind::sum}.roundings(side * side) * 0x1p-24;
    for (const float constant : {0.7F, 0.1F, 1.9F}) {
      for (const int width : {side, side + 9}) {
        for_each_output(op, side, width, {constant},
                        [&](Output output) { EXPECT_NEAR(output.value / constant, 1, bound); });
      }
    }
  }
}

}  // namespace
}  // namespace pooltune::testing
