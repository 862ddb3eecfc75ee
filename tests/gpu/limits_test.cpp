// Sizes at which 32-bit offsets, grids and f32 sums give out.

#include "kernels/reference/reference.h"
#include "tests/gpu/emulated.h"
#include "tests/gpu/problems.h"
#include "tuner/config/problem_json.h"
#include "tuner/verify/dataset.h"

namespace pooltune::testing {
namespace {

// Runs only the end of the grid, on a batch of which only the last image is filled, and compares
// the last outputs. The rest of the tensors is never touched, and so takes no memory.
void expect_last_outputs_right(Backend& backend, const WindowProblem& problem,
                               const char* schedule) {
  constexpr i64 kCompared = 4;
  WindowProblem last = problem;
  last.batch = 1;
  const Tensors all = tensors_of(problem);
  const Tensors one = tensors_of(last);
  std::vector<std::byte> image(one.input.bytes());
  std::vector<std::byte> wanted(one.output.bytes());
  generate_input(last, Dataset::random, image.data());
  reference::run(last, {.input = image.data(), .output = wanted.data()});

  const DeviceMemory input = backend.allocate(all.input.bytes());
  const DeviceMemory output = backend.allocate(all.output.bytes());
  backend.upload(input.get() + all.input.bytes() - image.size(), image.data(), std::ssize(image));
  const ScopedVariable few("POOLTUNE_EMULATOR_LAST_BLOCKS", "8");
  prepare(backend, problem, schedule)->run({.input = input.get(), .output = output.get()}, {});
  std::vector<std::byte> found(kCompared);
  backend.download(found.data(), output.get() + all.output.bytes() - kCompared, kCompared);
  EXPECT_EQ(found, std::vector(wanted.end() - kCompared, wanted.end()))
      << schedule << " for " << to_config_text(problem);
}

// With 2^32 threads and more, which HIP cannot launch at once.
TEST(Limits, OffsetsAndGridsPast32Bits) {
  Backend& backend = *emulated_devices().back();
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    const WindowProblem problem =
        square_windows({.dtype = DType::u8, .layout = layout, .batch = 1'500'000, .channels = 3},
                       {.in = 23, .kernel = 5, .pad_begin = 2, .pad_end = 2});
    ASSERT_GT(tensors_of(problem).output.elements(), i64{1} << 31);
    for (const char* schedule : {"slide", "tile", "direct", "reduce:lanes=4"})
      expect_last_outputs_right(backend, problem, schedule);
  }
}

TEST(Limits, KernelsAndPaddingPast32Bits) {
  constexpr i64 kPadding = i64{1} << 40;
  const AxisSpec spec{.in = 5,
                      .kernel = 2 * kPadding + 1,
                      .pad_begin = kPadding,
                      .pad_end = kPadding,
                      .counting = Counting::full};
  const std::vector<Problem> problems{
      square_windows({.op = WindowOp::average, .dtype = DType::i8}, spec),
      square_windows({.op = WindowOp::average}, spec),
      square_windows({.indices = IndexKind::tensor_column_major}, spec)};
  for (const Problem& problem : problems) {
    EXPECT_EQ(fault_of(emulated_device(), problem, *prepare(emulated_device(), problem, "reduce")),
              "")
        << to_config_text(problem);
  }
}

// A single thread adds up all of them under `direct` and `ragged`, which is the worst case.
TEST(Limits, TheMeanOf2To25OnesIsOne) {
  constexpr i64 kOnes = i64{1} << 25;
  Backend& backend = emulated_device();
  const std::array<i64, 2> offsets{0, kOnes};
  const DeviceMemory ones = backend.allocate(kOnes * sizeof(float));
  const DeviceMemory second = backend.allocate(sizeof(offsets));
  const DeviceMemory output = backend.allocate(sizeof(float));
  backend.upload(ones.get(), std::vector<float>(kOnes, 1).data(), kOnes * sizeof(float));
  backend.upload(second.get(), offsets.data(), sizeof(offsets));

  const Problem window = global_windows({.op = WindowOp::average}, 1 << 12, 1 << 13);
  const Problem sequence = SequenceProblem{.reduce = SequenceReduction::average,
                                           .offsets = Offsets({offsets.begin(), offsets.end()})};
  for (const auto& [problem, schedule] :
       {std::pair(window, "direct"), {window, "reduce:parts=16"}, {sequence, "ragged:lanes=1"}}) {
    const auto kernel = prepare(backend, problem, schedule);
    const DeviceMemory workspace = backend.allocate(kernel->workspace_bytes());
    backend.fill(output.get(), std::byte{0}, sizeof(float));
    kernel->run({ones.get(), second.get(), output.get()}, {.workspace = workspace.get()});
    float mean = 0;
    backend.download(&mean, output.get(), sizeof(mean));
    EXPECT_EQ(mean, 1) << schedule;
  }
}

}  // namespace
}  // namespace pooltune::testing
