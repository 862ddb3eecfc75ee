#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "kernels/schedule/family.h"

namespace pooltune {

// A config's "space": the part of a sweep that the user wants.
struct Narrowing {
  std::set<std::string> families;  // empty for all
  std::map<std::string, std::set<i64>> values;

  bool is_empty() const { return families.empty() && values.empty(); }

  // Whether it allows all that `other` does, as far as the two alone tell.
  bool includes(const Narrowing& other) const;
  // A name binds only the backends and families that have it; `backend` lists the schedule's kin.
  bool allows(const Schedule& schedule, std::span<const Family> backend) const;

  // Throws InputError for a name that none of `known` has.
  void check_names(std::span<const Family> known) const;

  bool operator==(const Narrowing&) const = default;
};

}  // namespace pooltune
