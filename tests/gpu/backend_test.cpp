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
    const i64 bytes = operands_of(kSmall)[Role::output].bytes();
    const DeviceMemory outputs = backend->allocate(3 * bytes);
    backend->fill(outputs.get(), std::byte{0}, 3 * bytes);
    std::vector<Buffers> rotation(3, workbench.buffers());
    for (i64 i = 0; i < 3; ++i) rotation[i].set(Role::output, outputs.get() + i * bytes);

    EXPECT_GT(backend->time(*prepare(*backend, kSmall, "slide"), rotation, 2, 2, nullptr), 0);
    const std::vector<std::byte> untouched(bytes);
    EXPECT_NE(contents_of(*backend, rotation[2][Role::output], bytes), untouched);
    EXPECT_EQ(contents_of(*backend, rotation[0][Role::output], bytes),
              contents_of(*backend, rotation[2][Role::output], bytes));
    EXPECT_EQ(contents_of(*backend, rotation[1][Role::output], bytes), untouched);
  }
}

// The emulator traps a misaligned access.
TEST(Backend, TakesBuffersThatAreOnlyAlignedToTheirElements) {
  Backend& backend = emulated_device();
  const Problem problem =
      square_windows({.dtype = DType::f16, .layout = Layout::channels_last, .channels = 8},
                     {.in = 8, .kernel = 4, .stride = 2});
  Workbench workbench(backend, problem);
  for (const char* schedule : {"slide", "tile", "reduce"}) {
    const auto kernel = prepare(backend, problem, schedule);
    for (const Dataset dataset : kDatasets)
      EXPECT_EQ(workbench.check(*kernel, dataset), std::nullopt) << schedule;
  }
}

// A byte that the floor reads changes what it writes.
TEST(Floor, ReadsAndWritesEveryByte) {
  Backend& backend = emulated_device();
  const Problem problem = square_windows(
      {.dtype = DType::u8, .channels = 3, .indices = IndexKind::plane}, {.in = 67, .kernel = 1});
  const Operands tensors = operands_of(problem);
  const auto kernel = Catalog(backend.families, problem, {}).prepare({"floor", {{"loads", 2}}});
  Workbench workbench(backend, problem);
  const Buffers buffers = workbench.buffers();
  auto* input = buffers.as<std::byte>(Role::input);
  const auto written = [&](std::byte poison) {
    backend.fill(buffers[Role::output], poison, tensors[Role::output].bytes());
    backend.fill(buffers[Role::indices], poison, 8 * tensors[Role::output].bytes());
    kernel->run(buffers, {});
    return std::pair(
        contents_of(backend, buffers[Role::output], tensors[Role::output].bytes()),
        contents_of(backend, buffers[Role::indices], 8 * tensors[Role::output].bytes()));
  };
  backend.fill(input, std::byte{0}, tensors[Role::input].bytes());
  const auto plain = written(std::byte{1});
  EXPECT_EQ(written(std::byte{2}), plain);
  for (const i64 position :
       {i64{0}, tensors[Role::input].bytes() / 2, tensors[Role::input].bytes() - 1}) {
    backend.fill(input + position, std::byte{5}, 1);
    EXPECT_NE(written(std::byte{1}), plain) << position;
    backend.fill(input + position, std::byte{0}, 1);
  }
  EXPECT_EQ(workbench.find_damage(false), std::nullopt);
}

}  // namespace
}  // namespace pooltune::testing
