// The emulator catches what a GPU would, or might, punish.

#include <gmock/gmock.h>

#include "kernels/gpu/families.h"
#include "tests/gpu/emulated.h"
#include "tests/gpu/problems.h"

namespace pooltune::testing {
namespace {

const Problem kOverlapping = square_windows({.channels = 2}, {.in = 31, .kernel = 3});
const Problem kGlobal = global_windows({.op = WindowOp::average, .channels = 2}, 33, 33);
constexpr const char* kTile = "tile:block=128,loads=4,patch_h=1,patch_w=1";
constexpr const char* kWholeBlock = "reduce:block=128,columns=1,lanes=128,parts=1";

// The constants come before all of the kernels, so a macro among them changes what they do.
std::string fault_with(gpu::GpuBackend& backend, const Problem& problem, const char* schedule,
                       const char* macro) {
  gpu::Program program =
      gpu::program_for(problem, Schedule::parse(schedule), backend.target()).value();
  program.constants += macro;
  return fault_of(backend, problem, *backend.load({program, program}));
}

// A fault lasts as long as the process, as on a real device.
void print_fault_and_exit(const Problem& problem, const char* schedule, const char* macro) {
  try {
    fault_with(emulated_device(), problem, schedule, macro);
  } catch (const MachineError& error) {
    std::fputs(error.what(), stderr);
    std::_Exit(3);
  }
}

TEST(Emulator, RemovingABarrierMakesAKernelFail) {
  constexpr const char* kNoBarrier = "#undef __syncthreads\n#define __syncthreads()\n";
  for (const auto& backend : emulated_devices()) {
    for (const auto& [problem, schedule] :
         {std::pair(kOverlapping, kTile), {kGlobal, kWholeBlock}}) {
      EXPECT_EQ(fault_with(*backend, problem, schedule, ""), "") << schedule;
      EXPECT_THAT(fault_with(*backend, problem, schedule, kNoBarrier),
                  ::testing::HasSubstr("output["))
          << schedule;
    }
  }
}

TEST(Emulator, RefusesLaunchesBeyondTheLimits) {
  gpu::GpuBackend& backend = emulated_device();
  const auto run = [&](i64 block, i64 shared_bytes) {
    gpu::Program program = gpu::pause_program(1);
    program.block = block;
    program.shared_bytes = shared_bytes;
    backend.load({program, program})->run({}, {});
  };
  EXPECT_NO_THROW(run(1024, backend.target().max_shared_bytes));
  EXPECT_THROW(run(1024, backend.target().max_shared_bytes + 1), MachineError);
  EXPECT_THROW(run(2048, 0), MachineError);
}

class EmulatorDeathTest : public ::testing::Test {
  // Forking alone would leave OpenMP without its threads.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(EmulatorDeathTest, CatchesADivergentBarrier) {
  EXPECT_EXIT(print_fault_and_exit(kOverlapping, kTile,
                                   "#undef __syncthreads\n#define __syncthreads() if (threadIdx.x "
                                   "> 0) emulator_hooks->barrier()\n"),
              ::testing::ExitedWithCode(3), "part of a block");
}

TEST_F(EmulatorDeathTest, CatchesAShuffleOutsideTheWave) {
  EXPECT_EXIT(print_fault_and_exit(kGlobal, kWholeBlock, "#define kWave 128\n"),
              ::testing::ExitedWithCode(3), "outside its wave");
}

#ifdef __SANITIZE_ADDRESS__
TEST_F(EmulatorDeathTest, CatchesAReadPastTheInputThatIsNeverUsed) {
  constexpr const char* kStrayRead =
      "#undef __syncthreads\n#define __syncthreads() "
      "{ emulator_hooks->barrier(); volatile float unused = call.input[elements]; }\n";
  EXPECT_DEATH(print_fault_and_exit(kOverlapping, kTile, kStrayRead), "heap-buffer-overflow");
}
#endif

TEST_F(EmulatorDeathTest, CatchesAMisalignedLoad) {
  EXPECT_DEATH(print_fault_and_exit(kGlobal, kWholeBlock, "#define kVector 4\n"), "");
}

}  // namespace
}  // namespace pooltune::testing
