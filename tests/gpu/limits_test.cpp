// Sizes at which 32-bit offsets, grids and f32 sums give out.

#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"
#include "tests/gpu/emulated.h"
#include "tests/gpu/problems.h"
#include "tuner/config/problem_json.h"

namespace pooltune::testing {
namespace {

// Runs only the end of the grid, on a u8 input of which only the end is filled, and compares the
// last outputs. The rest of the tensors is never touched, and so takes no memory.
void expect_last_outputs_right(Backend& backend, const WindowProblem& problem,
                               const char* schedule) {
  SCOPED_TRACE(schedule + (" for " + to_config_text(problem)));
  const Operands tensors = operands_of(problem);
  ASSERT_GT(tensors[Role::input].elements(), i64{1} << 31);
  const DeviceMemory input = backend.allocate(tensors[Role::input].bytes());
  const DeviceMemory output = backend.allocate(tensors[Role::output].bytes());
  const bool has_indices = problem.indices != IndexKind::none;
  const DeviceMemory indices = backend.allocate(has_indices ? tensors[Role::indices].bytes() : 0);
  // The emulator's device memory is the host's.
  for (i64 i = tensors[Role::input].bytes() - (1 << 20); i < tensors[Role::input].bytes(); ++i) {
    input.get()[i] = static_cast<std::byte>(random_bits(0, i));
  }
  const Buffers buffers{
      {Role::input, input.get()}, {Role::output, output.get()}, {Role::indices, indices.get()}};
  const ScopedVariable few("POOLTUNE_EMULATOR_LAST_BLOCKS", "8");
  prepare(backend, problem, schedule)->run(buffers, {});

  std::array<reference::Result, 4> wanted;
  i64 position = tensors[Role::output].elements() - std::ssize(wanted);
  reference::evaluate(problem, buffers, position, wanted);
  for (const reference::Result& result : wanted) {
    EXPECT_EQ(reference::load_element(DType::u8, buffers[Role::output], position), result.value);
    if (has_indices) {
      EXPECT_EQ(reference::load_index(DType::i64, buffers[Role::indices], position), result.index);
    }
    ++position;
  }
}

// With 2^32 threads and more, which HIP cannot launch at once.
TEST(Limits, OffsetsAndGridsPast32Bits) {
  Backend& backend = *emulated_devices().back();
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    const WindowProblem problem =
        square_windows({.dtype = DType::u8, .layout = layout, .batch = 1'500'000, .channels = 3},
                       {.in = 23, .kernel = 5, .pad_begin = 2, .pad_end = 2});
    for (const char* schedule : {"slide", "tile", "direct", "reduce:lanes=4"})
      expect_last_outputs_right(backend, problem, schedule);
  }
}

TEST(Limits, OnePlanePast32Bits) {
  const WindowProblem problem =
      square_windows({.dtype = DType::u8, .indices = IndexKind::plane},
                     {.in = 66'001, .kernel = 9, .stride = 16, .pad_begin = 4, .pad_end = 4});
  for (const char* schedule : {"slide", "tile", "direct", "reduce"})
    expect_last_outputs_right(emulated_device(), problem, schedule);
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
    kernel->run(
        {{Role::input, ones.get()}, {Role::offsets, second.get()}, {Role::output, output.get()}},
        {.workspace = workspace.get()});
    float mean = 0;
    backend.download(&mean, output.get(), sizeof(mean));
    EXPECT_EQ(mean, 1) << schedule;
  }
}

}  // namespace
}  // namespace pooltune::testing
