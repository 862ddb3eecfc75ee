#include "tests/support/fenced_tensors.h"

#include "kernels/cpu/cpu_backend.h"
#include "tuner/verify/dataset.h"
#include "tuner/verify/guarded_buffer.h"

namespace pooltune::testing {

void run_between_fences(const Problem& problem, const Kernel& kernel) {
  static const auto kHost = cpu::open_backend(cpu::supported_targets().front());
  for (const Placement placement : {Placement::at_start, Placement::at_end}) {
    std::vector<GuardedBuffer> memory;
    const auto place = [&](i64 bytes, i64 alignment) {
      memory.emplace_back(*kHost, bytes, alignment).move_to(placement);
      return memory.back().data();
    };
    Buffers buffers;
    for (const Operand& operand : operands_of(problem))
      buffers.set(operand.role, place(operand.bytes(), size_of(operand.dtype)));
    generate_inputs(problem, Dataset::scaled, buffers);
    kernel.run(buffers, {.workspace = place(kernel.workspace_bytes(), 256)});
  }
}

}  // namespace pooltune::testing
