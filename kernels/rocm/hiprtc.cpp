// The binding to AMD's run-time compiler.

#include <hip/hip_version.h>
#include <hip/hiprtc.h>

#include <algorithm>

#include "kernels/gpu/runtime_compilation.h"
#include "kernels/rocm/libraries.h"

namespace pooltune::gpu {

template <>
std::string describe(hiprtcResult status);

namespace {

struct Api {
  // HIP 5's runtime has the compiler in it.
  SharedLibrary library = open_hip_library(HIP_VERSION_MAJOR <= 5 ? "libamdhip64" : "libhiprtc");
  decltype(hiprtcGetErrorString)* error_string = POOLTUNE_IMPORT(library, hiprtcGetErrorString);
  POOLTUNE_CHECKED(version, hiprtcVersion);
  POOLTUNE_CHECKED(create, hiprtcCreateProgram);
  POOLTUNE_CHECKED(destroy, hiprtcDestroyProgram);
  POOLTUNE_CHECKED(compile, hiprtcCompileProgram);
  POOLTUNE_CHECKED(log_size, hiprtcGetProgramLogSize);
  POOLTUNE_CHECKED(log, hiprtcGetProgramLog);
  POOLTUNE_CHECKED(code_size, hiprtcGetCodeSize);
  POOLTUNE_CHECKED(code, hiprtcGetCode);
};

const Api& api() {
  static const Api kApi;
  return kApi;
}

// A code object describes its kernels in MessagePack, where an unsigned number is one byte below
// 0x80, or else 0xcc + n and then 2^n bytes, the most significant first.
i64 largest_value(std::string_view code, std::string_view key) {
  i64 largest = 0;
  for (size_t at = code.find(key); at != std::string_view::npos; at = code.find(key, at + 1)) {
    const std::string_view rest = code.substr(at + key.size());
    const unsigned tag = rest.empty() ? 0 : static_cast<unsigned char>(rest[0]);
    i64 value = tag < 0x80 ? tag : 0;
    if (tag >= 0xcc && tag <= 0xce) {
      for (const unsigned char byte : rest.substr(1, 1U << (tag - 0xcc)))
        value = value * 256 + byte;
    }
    largest = std::max(largest, value);
  }
  return largest;
}

class Hiprtc final : public Compiler {
 public:
  Hiprtc() { api().version(&major_, &minor_); }

  // hipRTC's own version has stood still over many releases.
  std::string identity() const override {
    return fmt::format("hipRTC {}.{} (HIP {})", major_, minor_, HIP_VERSION_MAJOR);
  }

  Binary compile(const std::string& source, const std::string& arch) const override {
    const std::string target = "--gpu-architecture=" + arch;
    const std::string code =
        compile_with<hiprtcProgram>(api(), source, {target.c_str(), "-std=c++17", "-O3"}).code;
    return {code,
            {.registers = largest_value(code, ".vgpr_count"),
             .spilled_bytes = 4 * largest_value(code, ".vgpr_spill_count"),
             .local_bytes = largest_value(code, ".private_segment_fixed_size")}};
  }

 private:
  int major_ = 0;
  int minor_ = 0;
};

}  // namespace

template <>
std::string describe(hiprtcResult status) {
  return api().error_string(status);
}

std::unique_ptr<Compiler> open_hiprtc() { return std::make_unique<Hiprtc>(); }

}  // namespace pooltune::gpu
