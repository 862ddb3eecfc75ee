#pragma once

#include <pooltune/pooltune.h>
#include <atomic>
#include <memory>

#include "kernels/schedule/backend.h"
#include "library/buffer_rules.h"

namespace pooltune {

// A problem's kernel on one device. Its functions throw InputError and MachineError.
class Plan {
 public:
  Plan(Problem problem, const pooltune_table* table, pooltune_options options);
  ~Plan();
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const pooltune_plan_info& info() const { return info_; }
  Sizes sizes() const { return sizes_; }

  void run(Sizes sizes, const pooltune_buffers& buffers, const pooltune_launch& launch) const;
  size_t workspace_bytes(Sizes sizes) const;

 private:
  // The kernel for calls of other sizes than the problem's own.
  struct Variant {
    Sizes capacity;
    std::shared_ptr<const Kernel> kernel;  // null if such calls have no output
    const Variant* next = nullptr;
  };

  // Calls `use(kernel, sizes)`, unless the call has no output.
  template <class Use>
  void with_kernel(Sizes sizes, const Use& use) const;
  Sizes capacity_for(Sizes sizes) const;
  std::shared_ptr<const Kernel> kernel_for(Sizes capacity) const;

  Problem problem_;
  Sizes sizes_;
  const Backend& backend_;
  bool is_host_;
  Limits limits_;
  BufferRules rules_;
  bool has_count_ = false;
  Schedule schedule_;
  std::string schedule_text_;
  std::shared_ptr<const Kernel> kernel_;  // null if the problem has no output
  pooltune_plan_info info_{};
  // Only ever added to, and without a lock, which a fork could leave held.
  mutable std::atomic<const Variant*> variants_ = nullptr;
};

}  // namespace pooltune
