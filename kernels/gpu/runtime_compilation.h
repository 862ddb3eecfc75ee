#pragma once

#include <fmt/format.h>

#include "kernels/gpu/binding.h"

namespace pooltune::gpu {

struct Compiled {
  std::string code;
  std::string log;
};

// NVRTC and hipRTC take the same steps under different names, which `api` holds.
template <class VendorProgram, class Api>
Compiled compile_with(const Api& api, const std::string& source, std::vector<const char*> options) {
  VendorProgram program = nullptr;
  api.create(&program, source.c_str(), "pooltune.cu", 0, nullptr, nullptr);
  const std::shared_ptr<VendorProgram> owner(&program, api.destroy.unchecked);
  const auto fetch = [&](const auto& get_size, const auto& get) {
    size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) get(program, bytes.data());
    return bytes;
  };
  auto status = api.compile.unchecked(program, static_cast<int>(options.size()), options.data());
  std::string log = fetch(api.log_size, api.log);
  log.erase(log.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  if (status != decltype(status){}) {
    throw MachineError("{} failed with {}: {}\n{}", api.compile.name, options.front(),
                       describe(status), log);
  }
  return {fetch(api.code_size, api.code), log};
}

}  // namespace pooltune::gpu
