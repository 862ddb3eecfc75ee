#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tuner/verify/dataset.h"
#include "tuner/verify/expectation.h"
#include "tuner/verify/guarded_buffer.h"

namespace pooltune {

// Each dataset's tensors lie differently, so that the checks of values check the accesses too.
Placement placement_of(Dataset dataset);
// "on tied data that ends at unmapped memory"
std::string describe_conditions(Dataset dataset);

// One problem's tensors on one device, and the means to check a kernel on them.
class Workbench {
 public:
  // The problem is not empty. Tensors are aligned to their elements, and to `alignment`.
  Workbench(Backend& backend, Problem problem, i64 alignment = 1);

  // Fills the inputs, unless they hold that dataset already.
  void load(Dataset dataset);
  // The same, and works out the reference's results for it.
  void expect(Dataset dataset, Coverage coverage = {});

  Buffers buffers() const;
  // The inputs, where the host can read and change them. It must change them back.
  const Buffers& host_inputs() const { return host_inputs_; }
  // Device memory for Launch::workspace, valid until the next call.
  void* workspace_for(const Kernel& kernel);

  // These give what a kernel got wrong, or nothing.

  // Runs it once on poisoned outputs.
  std::optional<std::string> check(const Kernel& kernel, Dataset dataset, bool with_indices = true);
  // The same again and again on random data, for faults that need many calls or bad luck.
  std::optional<std::string> repeat(const Kernel& kernel, i64 most_calls, double most_seconds);
  // Whether any kernel has written outside its buffers since the last call, or with `to_inputs`
  // changed what it should only read. After one that has, the inputs are made afresh.
  std::optional<std::string> find_damage(bool to_inputs = true);

 private:
  struct Tensor {
    Operand operand;
    GuardedBuffer device;
    std::vector<std::byte> mirror;  // of an input, if the device is not the host
  };

  void run_poisoned(const Kernel& kernel, std::byte poison);
  size_t digest_of_inputs() const;

  Backend& backend_;
  Problem problem_;
  std::vector<Tensor> tensors_;
  GuardedBuffer workspace_;
  Buffers host_inputs_;
  std::optional<Dataset> loaded_;
  size_t loaded_digest_ = 0;
  std::optional<Expectation> expectation_;
};

}  // namespace pooltune
