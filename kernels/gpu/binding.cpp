#include "kernels/gpu/binding.h"

#include <cstdlib>

namespace pooltune::gpu {

SharedLibrary open_vendor_library(Vendor vendor, const std::string& file, std::string_view cure) {
  const bool is_cuda = vendor == Vendor::cuda;
  const char* home = std::getenv(is_cuda ? "CUDA_HOME" : "ROCM_PATH");
  if (home == nullptr) home = is_cuda ? "/usr/local/cuda" : "/opt/rocm";
  std::string reason;
  for (const std::string& path :
       {file, fmt::format("{}/lib64/{}", home, file), fmt::format("{}/lib/{}", home, file)}) {
    try {
      return SharedLibrary(path);
    } catch (const MachineError& error) {
      if (reason.empty()) reason = error.what();
    }
  }
  throw MachineError("{}; {}", reason, cure);
}

Handle bound_to(Driver& driver, Handle handle) {
  void* object = handle.get();
  return {object, [&driver, handle = std::move(handle)](void*) mutable {
            try {
              const Activation activation(driver);
              handle.reset();
            } catch (const MachineError&) {
              // The driver has shut down, or the device has faulted; nobody could act on that.
              handle.reset();
            }
          }};
}

}  // namespace pooltune::gpu
