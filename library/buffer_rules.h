#pragma once

#include <pooltune/pooltune.h>
#include <span>

#include "kernels/problem/problem.h"

namespace pooltune {

// What a plan asks of the buffers of each call.
class BufferRules {
 public:
  // With `reads_contents`, the buffers are in host memory, and offsets and boxes are checked too.
  BufferRules(const Problem& problem, bool reads_contents);

  const Operands& operands() const { return operands_; }

  // Throws InputError for a buffer that is missing, misaligned or overlaps another, or whose
  // contents do not fit. The sizes are valid, and give an output.
  Buffers check(const pooltune_buffers& given, Sizes sizes,
                std::span<const std::byte> workspace) const;

 private:
  // Worked out beforehand, since a call has only nanoseconds for this.
  struct Rule {
    size_t address_offset;
    std::uintptr_t alignment;
    i64 bytes_per_item;  // along the first axis
    i64 extra_bytes;
    bool has_rules_for_contents;
  };

  Operands operands_;
  std::array<Rule, kRoleCount> rules_{};  // in the order of the operands
};

}  // namespace pooltune
