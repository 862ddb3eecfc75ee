#include "kernels/gpu/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace pooltune::gpu {
namespace {

std::string_view device_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kFiles{
#include "device_files.inc"
  };
  return kFiles.at(name);
}

}  // namespace

std::string Program::source(bool aligned) const {
  const auto is_long = [&](const Pass& pass) { return pass.blocks() >= kManyItems / block; };
  const bool many_items = std::max({images, count, planes}) >= kManyItems ||
                          std::any_of(passes.begin(), passes.end(), is_long);
  std::string text = fmt::format(
      "{}\n{}constexpr int kBlock = {};\nconstexpr bool kAligned = {};\n"
      "constexpr bool kManyItems = {};\n\n{}",
      device_file("platform.cuh"), constants, block, aligned, many_items,
      device_file("basics.cuh"));
  for (const std::string& file : files) text.append("\n").append(device_file(file));
  return text;
}

Program pause_program(i64 cycles) {
  return {.constants = "using Element = u8;\n",
          .files = {"pause.cuh"},
          .passes = {{"pool_pause", 1}},
          .block = 1,
          .count = cycles};
}

}  // namespace pooltune::gpu
