#pragma once

#include <optional>
#include <string>

#include "kernels/schedule/backend.h"
#include "tuner/verify/dataset.h"
#include "tuner/verify/expectation.h"
#include "tuner/verify/guarded_buffer.h"

namespace pooltune {

// One problem's tensors on one device, and the means to check a kernel on them.
class Workbench {
 public:
  // The problem is not empty.
  Workbench(Backend& backend, Problem problem);

  // Fills the inputs, unless they hold that dataset already.
  void load(Dataset dataset);
  // The same, and works out the reference's results for it.
  void expect(Dataset dataset);

  Buffers buffers() const;
  // Device memory for Launch::workspace, valid until the next call.
  void* workspace_for(const Kernel& kernel);

  // Runs the kernel once on poisoned outputs. Gives what it got wrong, or nothing.
  std::optional<std::string> check(const Kernel& kernel, Dataset dataset, bool with_indices = true);

  // Whether no kernel has written outside its buffers since the last call. After one that has,
  // the inputs are made afresh.
  bool check_guards();

 private:
  // Generates a tensor where the host can read it, and gets it onto the device.
  const void* stage(GuardedBuffer& device, std::unique_ptr<std::byte[]>& mirror,
                    void (*generate)(const Problem&, Dataset, void*), Dataset dataset);
  const void* fetch(const GuardedBuffer& device, DType dtype, const Expectation::Stretch& stretch,
                    std::vector<std::byte>& copy);

  Backend& backend_;
  Problem problem_;
  Tensors tensors_;
  GuardedBuffer input_;
  GuardedBuffer second_;
  GuardedBuffer output_;
  GuardedBuffer indices_;
  GuardedBuffer workspace_;
  std::unique_ptr<std::byte[]> input_mirror_;
  std::unique_ptr<std::byte[]> second_mirror_;
  Buffers host_inputs_;
  std::optional<Dataset> loaded_;
  std::optional<Expectation> expectation_;
};

}  // namespace pooltune
