#pragma once

#include <cstring>
#include <tuple>
#include <utility>

#include "kernels/gpu/program.h"

namespace pooltune::emulator {

// A kernel's arguments, copied at its launch as a driver does.
class Arguments {
 public:
  explicit Arguments(void** arguments) {
    for (void*& pointer : pointers) std::memcpy(&pointer, *arguments++, sizeof(pointer));
    for (long long& number : numbers_) std::memcpy(&number, *arguments++, sizeof(number));
  }

  void call(const void* kernel) const {
    std::apply(
        [&](auto... all) {
          reinterpret_cast<void (*)(decltype(all)...)>(const_cast<void*>(kernel))(all...);
        },
        std::tuple_cat(pointers, numbers_));
  }

  std::array<void*, gpu::launching::kOperands + 1> pointers{};

 private:
  std::array<long long, 3> numbers_{};
};

}  // namespace pooltune::emulator
