#include "kernels/gpu/program.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <optional>

namespace pooltune::gpu {
namespace {

// The entry points' parameters, one for each role. Those that the problem lacks are null.
std::string operand_list(const Operands& operands) {
  std::string text = "#define EACH_OPERAND(X)";
  for (const Role role : kRoles) {
    const Operand* operand = operands.find(role);
    const bool holds_values =
        operand != nullptr && std::holds_alternative<Values>(operand->contents);
    text +=
        fmt::format(" X({}{}, {})", operand != nullptr && !operand->is_written() ? "const " : "",
                    holds_values ? "Element" : "void", name_of(role));
  }
  return text;
}

launching::Form unlimited_form(const Program& program) {
  constexpr i64 kAny = std::numeric_limits<i64>::max();
  launching::Form form{.per_box = program.operands.find(Role::boxes) != nullptr,
                       .block = program.block,
                       .shared_bytes = program.shared_bytes,
                       .workspace_per_unit = program.workspace_per_unit,
                       .most_batch = kAny,
                       .most_count = program.most_rows,
                       .most_blocks = kAny};
  for (const Pass& pass : program.passes) {
    form.steps[form.step_count++] = {nullptr, pass.items_per_unit, pass.items_per_group,
                                     pass.blocks_per_group, pass.rows_per_unit};
  }
  return form;
}

// With the limits of work items that are numbered in 32 bits, if the program's own sizes keep them.
std::optional<launching::Form> narrow_form(const Program& program) {
  launching::Form form = unlimited_form(program);
  form.most_batch = (kManyItems - 1) / program.planes_per_image;
  if (form.per_box) form.most_count = kManyItems - 1;
  form.most_blocks = kManyItems / program.block - 1;
  if (program.takes_any_sizes ||
      !launching::tuned_form_takes(form, {}, {program.sizes.batch, program.sizes.count}))
    return std::nullopt;
  return form;
}

}  // namespace

std::string_view device_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kFiles{
#include "device_files.inc"
  };
  return kFiles.at(name);
}

std::string Program::source(bool aligned) const {
  std::string text = fmt::format(
      "{}\n{}{}\nconstexpr int kBlock = {};\nconstexpr bool kAligned = {};\n"
      "constexpr bool kManyItems = {};\n\n{}",
      device_file("platform.cuh"), constants, operand_list(operands), block, aligned,
      !narrow_form(*this), device_file("basics.cuh"));
  for (const std::string& file : files) text.append("\n").append(device_file(file));
  return text;
}

launching::Form Program::form(const Target& target) const {
  launching::Form form = narrow_form(*this).value_or(unlimited_form(*this));
  form.max_grid = target.max_grid(block);
  return form;
}

Program pause_program(i64 cycles) {
  return {.constants = "using Element = u8;\n",
          .files = {"pause.cuh"},
          .passes = {{"pool_pause"}},
          .block = 1,
          .sizes = {1, cycles}};
}

}  // namespace pooltune::gpu
