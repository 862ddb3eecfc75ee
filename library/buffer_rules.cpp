#include "library/buffer_rules.h"

#include <cstring>

#include "kernels/base/error.h"
#include "kernels/problem/to_c.h"

namespace pooltune {
namespace {

struct Extent {
  std::uintptr_t begin;
  std::uintptr_t end;

  bool overlaps(Extent other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

std::string_view member_of(const Operand& operand) { return c_place_of(operand.role).name; }

}  // namespace

BufferRules::BufferRules(const Problem& problem, bool reads_contents)
    : operands_(operands_of(problem)) {
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = operands_.begin()[i];
    const bool holds_offsets = std::holds_alternative<Offsets>(operand.contents);
    i64 item = size_of(operand.dtype);
    for (size_t axis = 1; axis < operand.shape.size(); ++axis) item *= operand.shape[axis];
    rules_[i] = {
        c_place_of(operand.role).address_offset,
        static_cast<std::uintptr_t>(size_of(operand.dtype)), item, holds_offsets ? item : 0,
        reads_contents && (holds_offsets || std::holds_alternative<Boxes>(operand.contents))};
  }
}

Buffers BufferRules::check(const pooltune_buffers& given, Sizes sizes,
                           std::span<const std::byte> workspace) const {
  Buffers buffers;
  std::array<Extent, kRoleCount> extents;
  const auto workspace_begin = reinterpret_cast<std::uintptr_t>(workspace.data());
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = operands_.begin()[i];
    const Rule& rule = rules_[i];
    // Member by member, since a program that was built when the struct was shorter has no more.
    const void* place = nullptr;
    std::memcpy(&place, reinterpret_cast<const char*>(&given) + rule.address_offset, sizeof(place));
    const auto address = reinterpret_cast<std::uintptr_t>(place);
    const i64 bytes = rule.bytes_per_item * (sizes.*operand.grows_with) + rule.extra_bytes;
    extents[i] = {address, address + bytes};
    buffers.set(operand.role, place);
    if (bytes == 0) continue;
    if (place == nullptr)
      throw InputError("{} is null, but the problem has it", member_of(operand));
    if ((address & (rule.alignment - 1)) != 0)
      throw InputError("{} must be aligned to its elements, of {} bytes", member_of(operand),
                       rule.alignment);
    for (size_t j = 0; j < i; ++j) {
      if ((operand.is_written() || operands_.begin()[j].is_written()) &&
          extents[i].overlaps(extents[j]))
        throw InputError("{} overlaps {}; each needs memory of its own", member_of(operand),
                         member_of(operands_.begin()[j]));
    }
    if (extents[i].overlaps({workspace_begin, workspace_begin + workspace.size()}))
      throw InputError("workspace overlaps {}; each needs memory of its own", member_of(operand));
    if (rule.has_rules_for_contents) check_contents(operand, sizes, place);
  }
  return buffers;
}

}  // namespace pooltune
