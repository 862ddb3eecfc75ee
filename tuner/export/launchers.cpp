#include "tuner/export/launchers.h"

#include <fmt/format.h>

#include "kernels/base/error.h"
#include "kernels/base/overloaded.h"
#include "kernels/gpu/families.h"
#include "kernels/gpu/families/constants.h"
#include "kernels/schedule/catalog.h"
#include "tuner/import/words.h"

namespace pooltune {
namespace {

constexpr std::string_view kSupport = R"(namespace detail {{

using Count = long long;

// A grid has ceil(units * items_per_unit / items_per_group) * blocks_per_group blocks.
struct Pass {{
  const void* kernel;
  Count items_per_unit, items_per_group, blocks_per_group, rows_per_unit;
}};

struct Program {{
  Count block, shared_bytes, workspace_per_unit, max_grid;
  int pass_count;
  Pass passes[{max_passes}];
}};

// `tuned` takes aligned buffers and sizes up to its limits, and `general` all others.
struct Layer {{
  bool has_boxes, has_rows, has_second, has_indices;
  int wave;
  Count most_batch, most_count, most_tuned_batch, most_tuned_count;
  Program tuned, general;
}};

inline Count count_of(const Layer& layer, const Arguments& call) {{
  return layer.has_boxes || layer.has_rows ? call.count : 0;
}}

inline bool takes(const Layer& layer, const Arguments& call) {{
  const Count count = count_of(layer, call);
  return call.batch >= 0 && call.batch <= layer.most_batch && count >= 0 && count <= layer.most_count;
}}

inline Count units_of(const Layer& layer, const Pass& pass, const Arguments& call) {{
  const Count units = layer.has_boxes ? call.count : call.batch;
  return units + (pass.rows_per_unit > 0 ? call.count / pass.rows_per_unit : 0);
}}

inline Count blocks_of(const Layer& layer, const Pass& pass, const Arguments& call) {{
  const Count items = units_of(layer, pass, call) * pass.items_per_unit;
  return (items + pass.items_per_group - 1) / pass.items_per_group * pass.blocks_per_group;
}}

inline size_t workspace_of(const Layer& layer, const Program& program, const Arguments& call) {{
  return static_cast<size_t>(units_of(layer, program.passes[0], call) * program.workspace_per_unit);
}}

inline size_t workspace(const Layer& layer, const Arguments& call) {{
  if (!takes(layer, call)) return 0;
  const size_t tuned = workspace_of(layer, layer.tuned, call);
  const size_t general = workspace_of(layer, layer.general, call);
  return tuned > general ? tuned : general;
}}

inline size_t address(const void* pointer) {{ return reinterpret_cast<size_t>(pointer); }}

inline const Program& program_for(const Layer& layer, const Arguments& call) {{
  const size_t addresses =
      address(call.input) | address(call.second) | address(call.output) | address(call.indices);
  bool fits = addresses % {alignment} == 0 && call.batch <= layer.most_tuned_batch &&
              count_of(layer, call) <= layer.most_tuned_count;
  for (int i = 0; i < layer.tuned.pass_count; ++i)
    fits = fits && blocks_of(layer, layer.tuned.passes[i], call) < {many_items}LL / layer.tuned.block;
  return fits ? layer.tuned : layer.general;
}}

inline {gpu}Error_t launch(const Layer& layer, Arguments call, {gpu}Stream_t stream) {{
  if (!takes(layer, call)) return {gpu}ErrorInvalidValue;
  if (call.batch == 0 || (layer.has_boxes && call.count == 0)) return {gpu}Success;
  const bool has_input = !layer.has_rows || call.count > 0;
  if ((has_input && !call.input) || !call.output || (layer.has_second && !call.second) ||
      (layer.has_indices && !call.indices) || (workspace(layer, call) > 0 && !call.workspace) ||
      address(call.workspace) % {alignment} != 0) {{
    return {gpu}ErrorInvalidValue;
  }}
{wave_check}  const Program& program = program_for(layer, call);
  Count count = layer.has_boxes ? call.count : call.batch;
  Count first = 0;
  void* arguments[] = {{&call.input,     &call.second, &call.output, &call.indices,
                       &call.workspace, &call.batch,  &count,       &first}};
  for (int i = 0; i < program.pass_count; ++i) {{
    const Count blocks = blocks_of(layer, program.passes[i], call);
    for (first = 0; first < blocks; first += program.max_grid) {{
      const Count grid = blocks - first < program.max_grid ? blocks - first : program.max_grid;
      const {gpu}Error_t status = {gpu}LaunchKernel(
          program.passes[i].kernel, dim3(static_cast<unsigned>(grid)),
          dim3(static_cast<unsigned>(program.block)), arguments,
          static_cast<size_t>(program.shared_bytes), stream);
      if (status != {gpu}Success) return status;
    }}
  }}
  return {gpu}Success;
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
  static const Layer layer{{{facts},
      {tuned},
      {general}}};
  return layer;
}}

}}  // namespace detail

{gpu}Error_t launch_{name}(const Arguments& call, {gpu}Stream_t stream) {{
  return detail::launch(detail::layer_{name}(), call, stream);
}}

size_t workspace_{name}(const Arguments& call) {{
  return detail::workspace(detail::layer_{name}(), call);
}}
)";

constexpr size_t kMaxPasses = 2;
// Past any device's memory, and far enough from 2^63 for the arithmetic on grids.
constexpr double kMostBytes = 0x1p48;

// The problem with another batch and, if it has them, another number of boxes or rows. Sequences
// become one, since only their rows limit what a kernel can do.
Problem resized(Problem problem, i64 batch, i64 count) {
  std::visit(Overloaded{[&](WindowProblem& window) { window.batch = batch; },
                        [&](SequenceProblem& rows) {
                          rows.offsets = Offsets(std::vector<i64>{0, count});
                        },
                        [&](BilinearProblem& points) { points.images.batch = batch; },
                        [&](RoiAlignProblem& boxes) {
                          boxes.images.batch = batch;
                          boxes.rois = count;
                        }},
             problem);
  return problem;
}

// The largest n whose problem has indices that fit their type, and a size that could exist.
i64 largest(const std::function<Problem(i64)>& problem_for) {
  i64 most = 0;
  for (i64 step = i64{1} << 40; step > 0; step /= 2) {
    try {
      const Problem problem = problem_for(most + step);
      validate(problem);
      if (tensors_of(problem).bytes() < kMostBytes) most += step;
    } catch (const InputError&) {
      continue;
    }
  }
  return most;
}

// Numbers its work items in 64 bits, and takes sequences of any length.
gpu::Program general_program(Problem problem, Schedule schedule, const gpu::Target& target) {
  if (auto* sequences = std::get_if<SequenceProblem>(&problem)) {
    const i64 count = sequences->offsets.sequences();
    const i64 length = ceil_div(gpu::kLongAxis, count);
    sequences->offsets = Offsets(UniformLengths{count, length, length});
    const std::vector<Family> families = gpu::families_for(target);
    const Catalog catalog(families, problem, {});
    if (!catalog.contains(schedule)) schedule = catalog.default_schedule();
  }
  gpu::Program program = gpu::program_for(problem, schedule, target).value();
  program.planes = gpu::kManyItems;
  return program;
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
  std::string passes;
  for (const gpu::Pass& pass : program.passes) {
    passes += fmt::format("{{reinterpret_cast<const void*>({}::{}), {}, {}, {}, {}}}, ", space,
                          pass.entry, pass.items_per_unit, pass.items_per_group,
                          pass.blocks_per_group, pass.rows_per_unit);
  }
  return fmt::format("{{{}, {}, {}, {}, {}, {{{}}}}}", program.block, program.shared_bytes,
                     program.workspace_bytes / program.passes[0].units,
                     target.max_grid(program.block), program.passes.size(), passes);
}

// The members of a Layer that come before its programs.
std::string facts_of(const Problem& problem, const gpu::Program& tuned, const gpu::Target& target) {
  const auto* sequences = std::get_if<SequenceProblem>(&problem);
  const Tensors tensors = tensors_of(problem);
  const i64 planes_per_image = tuned.images > 0 ? std::max<i64>(tuned.planes / tuned.images, 1) : 1;
  const i64 most_tuned_count = sequences != nullptr
                                   ? std::max(sequences->offsets.rows(), gpu::kShortSum)
                                   : gpu::kManyItems - 1;
  return fmt::format("{}, {}, {}, {}, {}, {}, {}, {}, {}",
                     std::holds_alternative<RoiAlignProblem>(problem), sequences != nullptr,
                     tensors.second.has_value(), tensors.indices.has_value(), target.wave,
                     largest([&](i64 batch) { return resized(problem, batch, 1); }),
                     largest([&](i64 count) { return resized(problem, 1, count); }),
                     (gpu::kManyItems - 1) / planes_per_image, most_tuned_count);
}

}  // namespace

std::string_view runtime_prefix(gpu::Vendor vendor) {
  return vendor == gpu::Vendor::cuda ? "cuda" : "hip";
}

std::string launcher_support(gpu::Vendor vendor) {
  return fmt::format(kSupport, fmt::arg("gpu", runtime_prefix(vendor)),
                     fmt::arg("max_passes", kMaxPasses), fmt::arg("alignment", gpu::kWidestAccess),
                     fmt::arg("many_items", gpu::kManyItems),
                     fmt::arg("wave_check", vendor == gpu::Vendor::rocm ? kWaveCheck : ""));
}

std::string launcher_source(const std::string& name, const Problem& problem,
                            const Schedule& schedule, const gpu::Target& target) {
  const std::vector<Family> families = gpu::families_for(target);
  const Catalog catalog(families, problem, {});
  if (!catalog.contains(schedule) || catalog.find(schedule.family)->family->role != Role::candidate)
    throw InputError("this version has no schedule {} for it; tune it again", schedule.text());
  const gpu::Program tuned = gpu::program_for(problem, schedule, target).value();
  const gpu::Program general = general_program(problem, schedule, target);
  return fmt::format(kLaunchers, fmt::arg("name", name),
                     fmt::arg("gpu", runtime_prefix(target.vendor)),
                     fmt::arg("tuned_kernels", kernels_of("tuned_" + name, tuned, true)),
                     fmt::arg("general_kernels", kernels_of("general_" + name, general, false)),
                     fmt::arg("facts", facts_of(problem, tuned, target)),
                     fmt::arg("tuned", initialiser("tuned_" + name, tuned, target)),
                     fmt::arg("general", initialiser("general_" + name, general, target)));
}

}  // namespace pooltune
