#pragma once

#include <string>

#include "kernels/schedule/family.h"

namespace pooltune {

// A user's kernel, loaded from a shared library. Only a worker loads one, since it may crash.
struct Plugin {
  Family family;
  std::string backend;
  bool drops_nan = false;
  i64 alignment = 1;
  std::string digest;  // of the file, so that a rebuilt plugin refreshes its records
};

// Throws InputError, naming the file, if it is not a plugin of our interface version.
Plugin load_plugin(const std::string& path);

}  // namespace pooltune
