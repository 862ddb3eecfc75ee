#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/schedule/schedule.h"

namespace pooltune {

struct Parameter {
  std::string name;
  std::vector<i64> values;  // rising; searches treat adjacent values as alike
};

// The settings that a family can run one problem with.
struct Space {
  std::vector<Parameter> parameters;
  // Rules out combinations. Empty if all are allowed.
  std::function<bool(const Settings&)> constraint;

  bool contains(const Settings& settings) const;
  bool is_empty() const;
  std::vector<Settings> enumerate() const;
  // "tile=1|8, threads=1|2"
  std::string describe() const;
  // The member most like `wanted`, which may lack parameters or hold values outside the space.
  // The space must have a member.
  Settings nearest(const Settings& wanted) const;
};

}  // namespace pooltune
