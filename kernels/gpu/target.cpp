#include "kernels/gpu/target.h"

#include <algorithm>
#include <cctype>
#include <limits>
#include <sstream>

#include "kernels/base/error.h"

namespace pooltune::gpu {

std::string_view name_of(Vendor vendor) { return vendor == Vendor::cuda ? "cuda" : "rocm"; }

i64 Target::max_grid(i64 block) const {
  const i64 blocks = std::numeric_limits<std::int32_t>::max();
  if (vendor == Vendor::cuda) return blocks;
  return std::min(blocks, i64{std::numeric_limits<std::uint32_t>::max()} / block);
}

Target target_for(std::string_view arch) {
  const bool is_plain = std::all_of(arch.begin(), arch.end(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == ':' || letter == '+' ||
           letter == '-';
  });
  if (is_plain && arch.starts_with("sm_")) return {.arch = std::string(arch)};
  if (is_plain && arch.starts_with("gfx")) {
    return {.vendor = Vendor::rocm,
            .arch = std::string(arch),
            .wave = arch.starts_with("gfx1") ? 32 : 64,
            .max_shared_bytes = i64{64} << 10};
  }
  throw InputError("unknown architecture \"{}\"; give NVIDIA's as sm_90, and AMD's as gfx90a",
                   arch);
}

Target target_of_class(const std::string& device_class) {
  std::istringstream facts(device_class.substr(device_class.rfind('(') + 1));
  std::string arch;
  std::getline(facts, arch, ',');
  Target target = target_for(arch);
  if (int count = 0; facts >> count && count > 0) target.multiprocessors = count;
  return target;
}

}  // namespace pooltune::gpu
