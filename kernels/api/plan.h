#pragma once

#include <pooltune/pooltune.h>

#include "kernels/schedule/family.h"

namespace pooltune {

// A problem's kernel on one device. Its functions throw InputError and MachineError.
class Plan {
 public:
  Plan(const Problem& problem, const pooltune_table* table, pooltune_options options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const pooltune_plan_info& info() const { return info_; }
  void run(const pooltune_buffers& buffers, const pooltune_launch& launch) const;

 private:
  // What a tensor's address must be like.
  struct Demand {
    bool is_needed = false;
    std::uintptr_t alignment = 1;

    void check(const void* address, const char* name) const;
  };

  std::unique_ptr<Kernel> kernel_;  // null if the problem has no output
  bool is_host_;
  Demand input_, second_, output_, indices_;
  std::string schedule_;
  pooltune_plan_info info_{};
};

}  // namespace pooltune
