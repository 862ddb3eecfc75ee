#include <fmt/format.h>

#include "kernels/base/error.h"
#include "tuner/export/formats.h"
#include "tuner/export/launchers.h"
#include "tuner/export/source_text.h"
#include "tuner/results/table_entries.h"

namespace pooltune {
namespace {

constexpr std::string_view kDeviceFile = R"({provenance}//
// Compile it as C++17 or later. Other files include it with POOLTUNE_DECLARATIONS_ONLY defined.
#include <{runtime_header}>

#ifndef POOLTUNE_LAUNCHERS_{symbol}
#define POOLTUNE_LAUNCHERS_{symbol}
namespace {symbol} {{

// Dense tensors in device memory, aligned to their elements; to 16 bytes for the tuned speed.
struct Arguments {{
  const void* input;
  void* output;
  long long batch;     // images or sequences
  const void* second;  // 64-bit offsets, coordinates or boxes, if the problem has them
  long long count;     // sequence_pool: rows in all; roi_align: boxes
  void* indices;       // if the problem has them
  void* workspace;     // workspace_NAME(arguments) bytes, aligned to 16; often none
}};

// Each launch_NAME enqueues its work on `stream`, and neither allocates nor waits.
{declarations}
}}  // namespace {symbol}
#endif

#ifndef POOLTUNE_DECLARATIONS_ONLY
{quiet}
namespace {symbol} {{
{support}{definitions}
}}  // namespace {symbol}
{loud}
#endif
)";

// Every kernel comes with all the helpers, and uses a few. Some avoid branches with & on bools.
constexpr std::string_view kQuiet = R"(#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 177, 186
#elif defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#pragma clang diagnostic ignored "-Wunused"
#pragma clang diagnostic ignored "-Wunused-parameter"
#endif)";

constexpr std::string_view kLoud = R"(#ifdef __NVCC__
#pragma nv_diagnostic pop
#elif defined(__clang__)
#pragma clang diagnostic pop
#endif)";

constexpr std::string_view kDeclaration = R"(
// {title}
// {config}
// {schedule}, on {device}
{gpu}Error_t launch_{name}(const Arguments& arguments, {gpu}Stream_t stream);
size_t workspace_{name}(const Arguments& arguments);
)";

constexpr std::string_view kAlias =
    R"(inline {gpu}Error_t launch_{alias}(const Arguments& arguments, {gpu}Stream_t stream) {{
  return launch_{name}(arguments, stream);
}}
inline size_t workspace_{alias}(const Arguments& arguments) {{ return workspace_{name}(arguments); }}
)";

// For each record its name, and then its aliases, as identifiers with whatever tells them from
// others of that name.
std::vector<std::vector<std::string>> launcher_names(const std::vector<const Record*>& records) {
  std::vector<Namesake> namesakes;
  for (const Record* record : records) {
    const auto& [name, problem, scope, count, aliases] = record->subject;
    std::vector<std::string> traits{problem.shape, problem.short_layout, problem.dtype,
                                    scope.device, scope.cache};
    for (std::string& trait : traits) trait = identifier_from(trait);
    const auto add = [&](const std::string& each) {
      namesakes.push_back({identifier_from(each).empty() ? "pool" : identifier_from(each), traits});
    };
    add(name);
    std::for_each(aliases.begin(), aliases.end(), add);
  }
  const std::vector<std::string> all = distinct_names(namesakes, '_', /*first_keeps_name=*/true);
  std::vector<std::vector<std::string>> names;
  auto next = all.begin();
  for (const Record* record : records) {
    names.emplace_back(next, next + 1 + std::ssize(record->subject.aliases));
    next += std::ssize(names.back());
  }
  return names;
}

// With ' for ", which would have to be escaped.
std::string config_in_comment(std::string config) {
  std::replace(config.begin(), config.end(), '"', '\'');
  return c_literal(fmt::format("{:.400}", config));
}

}  // namespace

Exported export_device_source(std::span<const Record> records, gpu::Vendor vendor,
                              const std::string& symbol) {
  std::vector<const Record*> ours;
  for (const Record& record : records) {
    if (record.subject.scope.backend == name_of(vendor)) ours.push_back(&record);
  }
  const std::vector<std::vector<std::string>> names = launcher_names(ours);
  const std::string_view prefix = runtime_prefix(vendor);
  Exported exported;
  std::vector<const Record*> taken;
  std::string declarations;
  std::string definitions;
  for (size_t i = 0; i < ours.size(); ++i) {
    const Record& record = *ours[i];
    try {
      const Problem problem = problem_to_export(record);
      const gpu::Target target = gpu::target_of_class(record.subject.scope.device);
      if (target.vendor != vendor || is_empty(problem)) throw InputError("the record is damaged");
      definitions +=
          '\n' + launcher_source(names[i][0], problem, Schedule::parse(record.schedule), target);
    } catch (const InputError& error) {
      exported.left_out.push_back(fmt::format("{}: {}", record.subject.name, error.what()));
      continue;
    }
    declarations +=
        fmt::format(kDeclaration, fmt::arg("title", c_literal(record.subject.name)),
                    fmt::arg("config", config_in_comment(record.subject.problem.config)),
                    fmt::arg("schedule", c_literal(record.schedule)),
                    fmt::arg("device", c_literal(record.subject.scope.device)),
                    fmt::arg("gpu", prefix), fmt::arg("name", names[i][0]));
    for (const std::string& alias : std::span(names[i]).subspan(1))
      declarations += fmt::format(kAlias, fmt::arg("gpu", prefix), fmt::arg("alias", alias),
                                  fmt::arg("name", names[i][0]));
    taken.push_back(&record);
    exported.keys.insert(record.key);
  }
  exported.text = fmt::format(
      kDeviceFile, fmt::arg("provenance", provenance(prefix, taken)), fmt::arg("symbol", symbol),
      fmt::arg("runtime_header",
               vendor == gpu::Vendor::cuda ? "cuda_runtime.h" : "hip/hip_runtime.h"),
      fmt::arg("declarations", declarations), fmt::arg("quiet", kQuiet), fmt::arg("loud", kLoud),
      fmt::arg("support", launcher_support(vendor)), fmt::arg("definitions", definitions));
  return exported;
}

}  // namespace pooltune
