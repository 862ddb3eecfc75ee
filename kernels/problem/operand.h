#pragma once

#include <array>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "kernels/problem/sequence.h"
#include "kernels/problem/tensor.h"

namespace pooltune {

// What a tensor is to its operator.
enum class Role { input, offsets, coordinates, boxes, output, indices };

inline constexpr auto kRoleNames = std::to_array<std::string_view>(
    {"input", "offsets", "coordinates", "boxes", "output", "indices"});
inline constexpr size_t kRoleCount = kRoleNames.size();

inline constexpr std::array kRoles = [] {
  std::array<Role, kRoleCount> all{};
  for (size_t i = 0; i < kRoleCount; ++i) all[i] = static_cast<Role>(i);
  return all;
}();

constexpr std::string_view name_of(Role role) { return kRoleNames[static_cast<size_t>(role)]; }

template <class Value>
struct ByRole {
  constexpr Value& operator[](Role role) { return values[static_cast<size_t>(role)]; }
  constexpr const Value& operator[](Role role) const { return values[static_cast<size_t>(role)]; }

  std::array<Value, kRoleCount> values{};
};

enum class Access { read, written };

// What the elements of a tensor stand for. That decides its test data, and which data is valid.
struct Values {};
struct Indices {};
// As (y, x), in an image of this size.
struct Points {
  i64 height;
  i64 width;
};
// As (image, x1, y1, x2, y2). Times `scale`, they are in pixels.
struct Boxes {
  i64 images;
  i64 height;
  i64 width;
  double scale;
};
using Contents = std::variant<Values, Indices, Offsets, Points, Boxes>;

// The extents that may differ from one call of a plan to the next.
struct Sizes {
  i64 batch = 0;  // images or sequences
  i64 count = 0;  // the rows of all sequences, or boxes; else 0

  bool operator==(const Sizes&) const = default;
};

// One tensor of a problem.
struct Operand : TensorSpec {
  Role role = Role::input;
  Access access = Access::read;
  Contents contents;
  i64 Sizes::*grows_with = &Sizes::batch;  // along its first axis

  bool is_written() const { return access == Access::written; }
};

// All that a problem reads and writes. Allocation, test data, guards, the floor, files and launches
// follow from this list.
struct Operands : std::vector<Operand> {
  // Null if the problem has no such tensor.
  const Operand* find(Role role) const;
  const Operand& operator[](Role role) const;
  // Doubles, since sizes that each fit 63 bits need not fit together.
  double bytes() const { return bytes(Access::read) + bytes(Access::written); }
  double bytes(Access access) const;
};

// Where a problem's operands lie, in the memory of the device that will run the kernel. They do not
// overlap, and need only the alignment of their element type.
class Buffers {
 public:
  Buffers() = default;
  Buffers(std::initializer_list<std::pair<Role, const void*>> places) {
    for (const auto& [role, place] : places) set(role, place);
  }

  void set(Role role, const void* place) { places_[role] = const_cast<void*>(place); }
  void* operator[](Role role) const { return places_[role]; }

  template <class Element>
  Element* as(Role role) const {
    return static_cast<Element*>(places_[role]);
  }

 private:
  ByRole<void*> places_;
};

// Throws InputError if `data`, in host memory, holds offsets or image numbers that make no sense
// for a call of these sizes. Any other contents are valid.
void check_contents(const Operand& operand, Sizes sizes, const void* data);

}  // namespace pooltune
