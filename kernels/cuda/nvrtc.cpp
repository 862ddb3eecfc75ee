// The binding to NVIDIA's run-time compiler.

#include <cuda.h>
#include <nvrtc.h>

#include <dlfcn.h>
#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "kernels/cuda/libraries.h"
#include "kernels/gpu/runtime_compilation.h"

namespace pooltune::gpu {

template <>
std::string describe(nvrtcResult status);

namespace {

constexpr int kMajor = CUDA_VERSION / 1000;

struct Api {
  SharedLibrary library =
      open_vendor_library(Vendor::cuda, fmt::format("libnvrtc.so.{}", kMajor),
                          fmt::format("install NVRTC of CUDA {}, and set CUDA_HOME or "
                                      "LD_LIBRARY_PATH if it is not in /usr/local/cuda",
                                      kMajor));
  decltype(nvrtcGetErrorString)* error_string = POOLTUNE_IMPORT(library, nvrtcGetErrorString);
  POOLTUNE_CHECKED(version, nvrtcVersion);
  POOLTUNE_CHECKED(create, nvrtcCreateProgram);
  POOLTUNE_CHECKED(destroy, nvrtcDestroyProgram);
  POOLTUNE_CHECKED(compile, nvrtcCompileProgram);
  POOLTUNE_CHECKED(log_size, nvrtcGetProgramLogSize);
  POOLTUNE_CHECKED(log, nvrtcGetProgramLog);
  POOLTUNE_CHECKED(code_size, nvrtcGetCUBINSize);
  POOLTUNE_CHECKED(code, nvrtcGetCUBIN);
};

const Api& api() {
  static const Api kApi;
  return kApi;
}

// The largest of the numbers that stand right before `unit` in the assembler's report.
i64 largest_count(const std::string& log, std::string_view unit) {
  i64 largest = 0;
  for (size_t end = log.find(unit); end != std::string::npos; end = log.find(unit, end + 1)) {
    const size_t start = log.find_last_not_of("0123456789", end - 1) + 1;
    largest = std::max<i64>(largest, std::strtoll(&log[start], nullptr, 10));
  }
  return largest;
}

class Nvrtc final : public Compiler {
 public:
  Nvrtc() {
    api().version(&major_, &minor_);
    load_builtins();
  }

  std::string identity() const override { return fmt::format("NVRTC {}.{}", major_, minor_); }

  Binary compile(const std::string& source, const std::string& arch) const override {
    const std::string target = "--gpu-architecture=" + arch;
    // 177 is the warning about constants that a kernel leaves unused.
    std::vector<const char*> options{target.c_str(), "--std=c++17", "--ptxas-options=-v",
                                     "--diag-suppress=177"};
    // Its own cache would start the driver, and swallow the assembler's report.
    if (std::pair(major_, minor_) >= std::pair(12, 9)) options.push_back("--no-cache");
    const auto [code, log] = compile_with<nvrtcProgram>(api(), source, options);
    return {code,
            {.registers = largest_count(log, " registers"),
             .spilled_bytes = largest_count(log, " bytes spill stores"),
             .local_bytes = largest_count(log, " bytes stack frame")}};
  }

 private:
  // NVRTC opens this library by its bare name, and has no run path to find it beside itself. If it
  // is not there either, the first compilation says so.
  void load_builtins() const {
    Dl_info nvrtc{};
    if (dladdr(reinterpret_cast<void*>(api().error_string), &nvrtc) == 0) return;
    const std::string name = fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor_);
    dlopen(std::filesystem::path(nvrtc.dli_fname).replace_filename(name).c_str(), RTLD_LAZY);
  }

  int major_ = 0;
  int minor_ = 0;
};

}  // namespace

template <>
std::string describe(nvrtcResult status) {
  return api().error_string(status);
}

std::unique_ptr<Compiler> open_nvrtc() { return std::make_unique<Nvrtc>(); }

}  // namespace pooltune::gpu
