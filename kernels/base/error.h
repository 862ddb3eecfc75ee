#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace pooltune {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The user's input is at fault. The message says what was found and what would be right.
class InputError : public Error {
  using Error::Error;
};

// The machine could not answer: no device, or too little memory. The message gives the cure.
class MachineError : public Error {
  using Error::Error;
};

// A file cannot be written. Unlike a MachineError it ends the command, since no result could be
// kept.
class StorageError : public Error {
  using Error::Error;
};

}  // namespace pooltune
