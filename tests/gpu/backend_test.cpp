// The host side of both backends, against the stand-ins.

#include <gmock/gmock.h>

#include "kernels/gpu/gpu.h"
#include "tests/gpu/emulated.h"
#include "tests/gpu/problems.h"
#include "tuner/verify/workbench.h"

namespace pooltune::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const Problem kSmall = square_windows({.channels = 2}, {.in = 8, .kernel = 2, .stride = 2});

std::vector<std::byte> contents_of(Backend& backend, const void* device, i64 bytes) {
  std::vector<std::byte> host(bytes);
  backend.download(host.data(), device, bytes);
  return host;
}

TEST(Backend, SaysThatItIsEmulated) {
  for (const auto& backend : emulated_devices()) {
    EXPECT_THAT(backend->info().device_class, HasSubstr("EMULATED"));
    EXPECT_FALSE(backend->info().is_host);
  }
}

TEST(Backend, ExplainsAMissingDevice) {
  for (const auto& backend : emulated_devices()) {
    const gpu::Vendor vendor = backend->target().vendor;
    EXPECT_THAT([&] { gpu::open_backend(vendor, 7); },
                ThrowsMessage<MachineError>(HasSubstr("device 7")));
    const ScopedVariable none("POOLTUNE_EMULATOR_NO_DEVICE", "1");
    EXPECT_THAT([&] { gpu::count_devices(vendor); },
                ThrowsMessage<MachineError>(HasSubstr("VISIBLE_DEVICES")));
  }
}

TEST(Backend, ReportsTooLittleMemory) {
  for (const auto& backend : emulated_devices()) {
    EXPECT_THAT([&] { backend->allocate(i64{1} << 40); },
                ThrowsMessage<MachineError>(HasSubstr("out of memory")));
  }
}

TEST(Backend, ReplaysCallsInRotation) {
  for (const auto& backend : emulated_devices()) {
    Workbench workbench(*backend, kSmall);
    workbench.load(Dataset::random);
    const i64 bytes = tensors_of(kSmall).output.bytes();
    const DeviceMemory outputs = backend->allocate(3 * bytes);
    backend->fill(outputs.get(), std::byte{0}, 3 * bytes);
    std::vector<Buffers> rotation(3, workbench.buffers());
    for (i64 i = 0; i < 3; ++i) rotation[i].output = outputs.get() + i * bytes;

    EXPECT_GT(backend->time(*prepare(*backend, kSmall, "slide"), rotation, 2, 2, nullptr), 0);
    const std::vector<std::byte> untouched(bytes);
    EXPECT_NE(contents_of(*backend, rotation[2].output, bytes), untouched);
    EXPECT_EQ(contents_of(*backend, rotation[0].output, bytes),
              contents_of(*backend, rotation[2].output, bytes));
    EXPECT_EQ(contents_of(*backend, rotation[1].output, bytes), untouched);
  }
}

// The emulator traps a misaligned access.
TEST(Backend, TakesBuffersThatAreOnlyAlignedToTheirElements) {
  Backend& backend = emulated_device();
  const Problem problem =
      square_windows({.dtype = DType::f16, .layout = Layout::channels_last, .channels = 8},
                     {.in = 8, .kernel = 4, .stride = 2});
  const Tensors tensors = tensors_of(problem);
  for (const char* schedule : {"slide", "tile", "reduce"}) {
    const auto kernel = prepare(backend, problem, schedule);
    Workbench workbench(backend, problem);
    ASSERT_EQ(workbench.check(*kernel, Dataset::random), std::nullopt);
    const DeviceMemory input = backend.allocate(tensors.input.bytes() + 2);
    const DeviceMemory output = backend.allocate(tensors.output.bytes() + 2);
    backend.upload(input.get() + 2,
                   contents_of(backend, workbench.buffers().input, tensors.input.bytes()).data(),
                   tensors.input.bytes());
    kernel->run({.input = input.get() + 2, .output = output.get() + 2}, {});
    EXPECT_EQ(contents_of(backend, output.get() + 2, tensors.output.bytes()),
              contents_of(backend, workbench.buffers().output, tensors.output.bytes()))
        << schedule;
  }
}

// A byte that the floor reads changes what it writes.
TEST(Floor, ReadsAndWritesEveryByte) {
  Backend& backend = emulated_device();
  const Problem problem = square_windows(
      {.dtype = DType::u8, .channels = 3, .indices = IndexKind::plane}, {.in = 67, .kernel = 1});
  const Tensors tensors = tensors_of(problem);
  const auto kernel = Catalog(backend.families, problem, {}).prepare({"floor", {{"loads", 2}}});
  Workbench workbench(backend, problem);
  const Buffers buffers = workbench.buffers();
  auto* input = const_cast<std::byte*>(static_cast<const std::byte*>(buffers.input));
  const auto written = [&](std::byte poison) {
    backend.fill(buffers.output, poison, tensors.output.bytes());
    backend.fill(buffers.indices, poison, 8 * tensors.output.bytes());
    kernel->run(buffers, {});
    return std::pair(contents_of(backend, buffers.output, tensors.output.bytes()),
                     contents_of(backend, buffers.indices, 8 * tensors.output.bytes()));
  };
  backend.fill(input, std::byte{0}, tensors.input.bytes());
  const auto plain = written(std::byte{1});
  EXPECT_EQ(written(std::byte{2}), plain);
  for (const i64 position : {i64{0}, tensors.input.bytes() / 2, tensors.input.bytes() - 1}) {
    backend.fill(input + position, std::byte{5}, 1);
    EXPECT_NE(written(std::byte{1}), plain) << position;
    backend.fill(input + position, std::byte{0}, 1);
  }
  EXPECT_TRUE(workbench.check_guards());
}

}  // namespace
}  // namespace pooltune::testing
