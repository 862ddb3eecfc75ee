// Sizes and conditions that random problems do not reach.

#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <cmath>
#include <numeric>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/reference/elements.h"
#include "kernels/schedule/catalog.h"
#include "tests/support/generators.h"
#include "tuner/verify/workbench.h"

#ifndef __SANITIZE_ADDRESS__
namespace {
std::atomic<long> allocations;
}

// NOLINTBEGIN: counts the allocations of this whole program.
extern "C" void* __libc_malloc(size_t);
extern "C" void* malloc(size_t bytes) {
  ++allocations;
  return __libc_malloc(bytes);
}
// NOLINTEND
#endif

namespace pooltune::testing {
namespace {

class Extremes : public ::testing::Test {
 protected:
  template <class Use>
  void for_each_schedule(const Problem& problem, int threads, const Use& use) {
    const Catalog catalog(backend_->families, problem, {.threads = threads});
    for (const Schedule& schedule : catalog.schedules(Purpose::candidate)) {
      SCOPED_TRACE(schedule.text());
      use(*catalog.prepare(schedule));
    }
  }

  void run(const Kernel& kernel, const Buffers& buffers) {
    const DeviceMemory workspace = backend_->allocate(kernel.workspace_bytes());
    kernel.run(buffers, {.workspace = workspace.get()});
  }

  void expect_all_right(const Problem& problem, std::initializer_list<Dataset> datasets) {
    Workbench workbench(*backend_, problem);
    for (const Dataset dataset : datasets) {
      for_each_schedule(problem, 2, [&](const Kernel& kernel) {
        EXPECT_EQ(workbench.check(kernel, dataset), std::nullopt);
      });
    }
  }

  std::unique_ptr<Backend> backend_ = cpu::open_backend(cpu::supported_targets()[0]);
};

WindowProblem image(WindowOp op, Layout layout, i64 channels, const Axis& height,
                    const Axis& width) {
  return {.op = op, .layout = layout, .channels = channels, .axes = {Axis{}, height, width}};
}

TEST_F(Extremes, TheMeanOfTwoToThe25OnesIsOneUnderEverySchedule) {
  const std::vector<float> ones(1 << 25, 1);
  const std::vector<i64> offsets{0, 1 << 25};
  const std::vector<Problem> problems{
      image(WindowOp::average, Layout::channels_first, 1, global_axis(1 << 12),
            global_axis(1 << 13)),
      SequenceProblem{.reduce = SequenceReduction::average, .offsets = Offsets(offsets)}};
  for (const Problem& problem : problems) {
    for_each_schedule(problem, 2, [&](const Kernel& kernel) {
      float mean = 0;
      run(kernel,
          {{Role::input, ones.data()}, {Role::offsets, offsets.data()}, {Role::output, &mean}});
      EXPECT_EQ(mean, 1);
    });
  }
}

TEST_F(Extremes, CostFollowsTheTapsInsideTheInput) {
  const Axis huge = sliding_axis(
      {.in = 5, .kernel = 2'000'000'001, .pad_begin = 1'000'000'000, .pad_end = 1'000'000'000});
  const Axis far = sliding_axis({.in = 5,
                                 .kernel = 3,
                                 .stride = i64{1} << 55,
                                 .dilation = i64{1} << 55,
                                 .pad_begin = i64{1} << 56,
                                 .pad_end = i64{1} << 56});
  for (const Axis& axis : {huge, far}) {
    for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
      WindowProblem problem = image(WindowOp::average, layout, 300, axis, axis);
      expect_all_right(problem, {Dataset::random});
      problem.op = WindowOp::max;
      for (const IndexKind indices : {IndexKind::none, IndexKind::window}) {
        problem.indices = indices;
        expect_all_right(problem, {Dataset::random});
      }
    }
  }
}

// Tensors of this size are offered stores that bypass the caches.
TEST_F(Extremes, LargeTensorsAreRightUnderEverySchedule) {
  const Axis same = sliding_axis({.in = 192, .kernel = 3, .pad_begin = 1, .pad_end = 1});
  const Axis halving = sliding_axis({.in = 192, .kernel = 2, .stride = 2});
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    expect_all_right(image(WindowOp::average, layout, 32, same, same), {Dataset::random});
    WindowProblem indexed = image(WindowOp::max, layout, 48, halving, halving);
    indexed.indices = IndexKind::plane;
    expect_all_right(indexed, {Dataset::nans});
  }
}

TEST_F(Extremes, EveryEightBitSumIsRoundedRightly) {
  for (const i64 taps : {2, 3, 6, 49, 127, 128, 130}) {
    // Channel c adds up to c, above the least that the type has.
    const i64 sums = 255 * taps + 1;
    for (const auto& [dtype, least] : {std::pair(DType::u8, 0), std::pair(DType::i8, -128)}) {
      std::vector<std::uint8_t> input(taps * sums);
      for (i64 i = 0; i < taps * sums; ++i)
        input[i] = static_cast<std::uint8_t>((i % sums + i / sums) / taps + least);
      for (const Rounding rounding : {Rounding::half_even, Rounding::half_away}) {
        WindowProblem problem =
            image(WindowOp::average, Layout::channels_last, sums, Axis{}, global_axis(taps));
        problem.dtype = dtype;
        problem.rounding = rounding;
        std::vector<std::uint8_t> expected(sums);
        for (i64 sum = 0; sum < sums; ++sum) {
          const double mean = static_cast<double>(sum + least * taps) / static_cast<double>(taps);
          expected[sum] = static_cast<std::uint8_t>(
              rounding == Rounding::half_even ? std::lrint(mean) : std::lround(mean));
        }
        for_each_schedule(problem, 1, [&](const Kernel& kernel) {
          std::vector<std::uint8_t> output(sums);
          run(kernel, {{Role::input, input.data()}, {Role::output, output.data()}});
          EXPECT_TRUE(output == expected) << taps << " taps";
        });
      }
    }
  }
}

TEST_F(Extremes, EverySixteenBitFloatIsOrderedRightly) {
  constexpr i64 kValues = 1 << 16;
  std::vector<std::uint16_t> input(2 * kValues);
  std::iota(input.begin(), input.end(), 0);
  for (const DType dtype : {DType::f16, DType::bf16}) {
    WindowProblem problem =
        image(WindowOp::max, Layout::channels_last, kValues, Axis{}, global_axis(2));
    problem.dtype = dtype;
    const auto value = [&](const std::vector<std::uint16_t>& bits, i64 i) {
      return reference::load_element(dtype, bits.data(), i);
    };
    // Each meets itself, its neighbour, its negation and a few others.
    for (const i64 distance : {0, 1, 1 << 15, 12'345, 40'001}) {
      std::iota(input.begin() + kValues, input.end(), static_cast<std::uint16_t>(distance));
      for_each_schedule(problem, 1, [&](const Kernel& kernel) {
        std::vector<std::uint16_t> output(kValues);
        run(kernel, {{Role::input, input.data()}, {Role::output, output.data()}});
        for (i64 i = 0; i < kValues; ++i) {
          const double a = value(input, i);
          const double b = value(input, kValues + i);
          ASSERT_TRUE(std::isunordered(a, b) ? std::isnan(value(output, i))
                                             : value(output, i) == std::max(a, b))
              << a << " and " << b;
        }
      });
    }
  }
}

TEST_F(Extremes, TheCallersFloatingPointFlagDoesNotHideOrInventNan) {
  const Axis pair = sliding_axis({.in = 64, .kernel = 2, .stride = 2});
  const Problem problem = image(WindowOp::max, Layout::channels_first, 1, pair, pair);
  std::vector<float> input(64 * 64, 1);
  std::vector<float> output(32 * 32);
  input[1] = NAN;
  for_each_schedule(problem, 1, [&](const Kernel& kernel) {
    std::feraiseexcept(FE_INVALID);
    run(kernel, {{Role::input, input.data()}, {Role::output, output.data()}});
    EXPECT_NE(std::fetestexcept(FE_INVALID), 0);
    EXPECT_TRUE(std::isnan(output[0]));
    EXPECT_EQ(output[1], 1);
  });
}

#ifndef __SANITIZE_ADDRESS__
TEST_F(Extremes, APreparedKernelAllocatesNothing) {
  EXPECT_TRUE(rc::check([&] {
    const Problem problem = pick_problem(2000);
    Workbench workbench(*backend_, problem);
    workbench.load(Dataset::nans);
    for_each_schedule(problem, 1, [&](const Kernel& kernel) {
      const Launch launch{.workspace = workbench.workspace_for(kernel)};
      const long before = allocations;
      kernel.run(workbench.buffers(), launch);
      const long made = allocations - before;
      RC_ASSERT(made == 0);
    });
  }));
  EXPECT_GT(allocations, 0);
}
#endif

// Takes 5 GB and a minute, so scripts/slow-checks runs it.
TEST_F(Extremes, DISABLED_OffsetsPastTwoToThe31AreRight) {
  const Axis axis =
      sliding_axis({.in = 47'000, .kernel = 3, .stride = 2, .pad_begin = 1, .pad_end = 1});
  const Axis side = sliding_axis({.in = 5'900, .kernel = 3, .stride = 2});
  WindowProblem indexed = image(WindowOp::max, Layout::channels_first, 1,
                                adaptive_axis(47'000, 2'000), adaptive_axis(47'000, 2'000));
  indexed.indices = IndexKind::plane;
  for (WindowProblem problem :
       {image(WindowOp::max, Layout::channels_first, 1, axis, axis),
        image(WindowOp::average, Layout::channels_last, 64, side, side), indexed}) {
    problem.dtype = DType::u8;
    ASSERT_GT(operands_of(problem)[Role::input].elements(), i64{1} << 31);
    Workbench workbench(*backend_, problem);
    const Catalog catalog(backend_->families, problem, {.threads = 2});
    for (const Catalog::Entry& entry : catalog.entries()) {
      if (entry.family->purpose != Purpose::candidate) continue;
      EXPECT_EQ(workbench.check(*catalog.prepare(entry.preferred()), Dataset::random), std::nullopt)
          << entry.family->name;
    }
  }
}

}  // namespace
}  // namespace pooltune::testing
