#include "tuner/export/launchers.h"

#include <fmt/format.h>
#include <functional>

#include "kernels/base/error.h"
#include "kernels/gpu/families.h"
#include "kernels/problem/to_c.h"
#include "kernels/schedule/catalog.h"
#include "tuner/import/words.h"

namespace pooltune {
namespace {

// What lies between a caller's Arguments and device/launch.cuh.
constexpr std::string_view kSupport = R"(namespace detail {{

constexpr int kOperands = {operands};

{launching}
struct Layer {{
  int wave;
  Extents most;  // that its indices can number
  Form tuned, general;
}};

inline bool takes(const Layer& layer, Extents extents) {{
  return extents.batch >= 0 && extents.batch <= layer.most.batch && extents.count >= 0 &&
         extents.count <= layer.most.count;
}}

inline size_t workspace(const Layer& layer, Extents extents) {{
  return takes(layer, extents) ? static_cast<size_t>(workspace_of(layer.tuned, layer.general, extents)) : 0;
}}

inline {gpu}Error_t launch(const Layer& layer, const Pointers& pointers, bool lacks_buffer, Extents extents,
                          {gpu}Stream_t stream) {{
  if (!takes(layer, extents)) return {gpu}ErrorInvalidValue;
  if (extents.batch == 0 || (layer.tuned.per_box && extents.count == 0)) return {gpu}Success;
  const Count workspace_address = reinterpret_cast<Count>(pointers.at[kOperands]);
  if (lacks_buffer || (workspace(layer, extents) > 0 && workspace_address == 0) ||
      workspace_address % kWidestAccess != 0) {{
    return {gpu}ErrorInvalidValue;
  }}
{wave_check}  const Form& form = tuned_form_takes(layer.tuned, pointers, extents) ? layer.tuned : layer.general;
  const auto enqueue = [stream](const void* kernel, unsigned blocks, unsigned threads, unsigned shared_bytes,
                                void** arguments) {{
    return static_cast<int>({gpu}LaunchKernel(kernel, dim3(blocks), dim3(threads), arguments, shared_bytes, stream));
  }};
  return static_cast<{gpu}Error_t>(launch(form, pointers, extents, enqueue));
}}

}}  // namespace detail
)";

constexpr std::string_view kWaveCheck =
    R"(  // The kernels' shuffles are written for one width of wave.
  int device = 0;
  int wave = 0;
  if (hipGetDevice(&device) != hipSuccess ||
      hipDeviceGetAttribute(&wave, hipDeviceAttributeWarpSize, device) != hipSuccess ||
      wave != layer.wave) {
    return hipErrorInvalidDevice;
  }
)";

constexpr std::string_view kLaunchers = R"(namespace detail {{
{tuned_kernels}
{general_kernels}
static const Layer& layer_{name}() {{
  static const Layer layer{{{wave}, {{{most_batch}, {most_count}}},
      {tuned},
      {general}}};
  return layer;
}}

}}  // namespace detail

{gpu}Error_t launch_{name}(const Arguments& call, {gpu}Stream_t stream) {{
  return detail::launch(detail::layer_{name}(), {{{{{pointers}, call.workspace}}}},
                        {lacks_buffer}, {extents}, stream);
}}

size_t workspace_{name}(const Arguments& call) {{
  return detail::workspace(detail::layer_{name}(), {extents});
}}
)";

// Past any device's memory, and far enough from 2^63 for the arithmetic on grids.
constexpr double kMostBytes = 0x1p48;

// The largest n whose problem has indices that fit their type, and a size that could exist.
i64 largest(const std::function<Problem(i64)>& problem_for) {
  i64 most = 0;
  for (i64 step = i64{1} << 40; step > 0; step /= 2) {
    try {
      const Problem problem = problem_for(most + step);
      validate(problem);
      if (operands_of(problem).bytes() < kMostBytes) most += step;
    } catch (const InputError&) {
      continue;
    }
  }
  return most;
}

// In a namespace of their own, and with their macros gone afterwards.
std::string kernels_of(const std::string& space, const gpu::Program& program, bool aligned) {
  const std::string source = program.source(aligned);
  std::string text = fmt::format("\nnamespace {} {{\n#define LINKAGE\n{}\n", space, source);
  constexpr std::string_view kDefine = "#define ";
  for (const std::string& line : split(source, '\n')) {
    if (!line.starts_with(kDefine)) continue;
    const size_t end = line.find_first_of(" (", kDefine.size());
    text += "#undef " + line.substr(0, end).substr(kDefine.size()) + '\n';
  }
  return text + fmt::format("}}  // namespace {}\n", space);
}

std::string initialiser(const std::string& space, const gpu::Program& program,
                        const gpu::Target& target) {
  const gpu::launching::Form form = program.form(target);
  std::string steps;
  for (const gpu::Pass& pass : program.passes) {
    steps += fmt::format("{{reinterpret_cast<const void*>({}::{}), {}, {}, {}, {}}}, ", space,
                         pass.entry, pass.items_per_unit, pass.items_per_group,
                         pass.blocks_per_group, pass.rows_per_unit);
  }
  return fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}, {{{}}}}}", form.per_box, form.block,
                     form.shared_bytes, form.workspace_per_unit, form.max_grid, form.most_batch,
                     form.most_count, form.most_blocks, form.step_count, steps);
}

// Expressions in a launcher's `call`.
struct CallText {
  explicit CallText(const Operands& operands) {
    for (const Role role : kRoles) {
      const Operand* operand = operands.find(role);
      pointers.push_back(operand != nullptr ? fmt::format("call.{}", c_place_of(role).name)
                                            : "nullptr");
      if (operand == nullptr) continue;
      const bool is_counted = operand->grows_with == &Sizes::count;
      missing.push_back(fmt::format(fmt::runtime(is_counted ? "(!{} && call.count > 0)" : "!{}"),
                                    pointers.back()));
      if (is_counted) extents = "{call.batch, call.count}";
    }
  }

  std::vector<std::string> pointers;
  std::vector<std::string> missing;
  std::string extents = "{call.batch, 0}";
};

}  // namespace

std::string_view runtime_prefix(gpu::Vendor vendor) {
  return vendor == gpu::Vendor::cuda ? "cuda" : "hip";
}

std::string launcher_support(gpu::Vendor vendor) {
  return fmt::format(kSupport, fmt::arg("gpu", runtime_prefix(vendor)),
                     fmt::arg("operands", kRoleCount),
                     fmt::arg("launching", gpu::device_file("launch.cuh")),
                     fmt::arg("wave_check", vendor == gpu::Vendor::rocm ? kWaveCheck : ""));
}

std::string launcher_source(const std::string& name, const Problem& problem,
                            const Schedule& schedule, const gpu::Target& target) {
  const std::vector<Family> families = gpu::families_for(target);
  const Catalog catalog(families, problem, {});
  if (!catalog.contains(schedule) ||
      catalog.find(schedule.family)->family->purpose != Purpose::candidate)
    throw InputError("this version has no schedule {} for it; tune it again", schedule.text());
  const auto [tuned, general] = gpu::programs_for(problem, schedule, target);
  const CallText call(tuned.operands);
  return fmt::format(kLaunchers, fmt::arg("name", name),
                     fmt::arg("gpu", runtime_prefix(target.vendor)),
                     fmt::arg("tuned_kernels", kernels_of("tuned_" + name, tuned, true)),
                     fmt::arg("general_kernels", kernels_of("general_" + name, general, false)),
                     fmt::arg("wave", target.wave), fmt::arg("most_batch", largest([&](i64 batch) {
                                                               return resized(problem, {batch, 1});
                                                             })),
                     fmt::arg("most_count", largest([&](i64 count) {
                                return resized(problem, {1, count});
                              })),
                     fmt::arg("tuned", initialiser("tuned_" + name, tuned, target)),
                     fmt::arg("general", initialiser("general_" + name, general, target)),
                     fmt::arg("pointers", fmt::to_string(fmt::join(call.pointers, ", "))),
                     fmt::arg("lacks_buffer", fmt::to_string(fmt::join(call.missing, " || "))),
                     fmt::arg("extents", call.extents));
}

}  // namespace pooltune
