#include <fmt/format.h>

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/export/formats.h"
#include "tuner/export/launchers.h"
#include "tuner/export/source_text.h"
#include "tuner/report/result_tables.h"

namespace pooltune {
namespace {

constexpr std::string_view kFile = R"({provenance}//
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

// Each record's name as an identifier, with whatever tells it from others of that name.
std::vector<std::string> launcher_names(const std::vector<const Record*>& records) {
  std::map<std::string, std::array<std::set<std::string>, 5>> variety;
  std::vector<std::pair<std::string, std::array<std::string, 5>>> traits;
  for (const Record* record : records) {
    const Json row = row_of(*record);
    const auto& [name, own] = traits.emplace_back(
        identifier_from(record->name),
        std::array{short_shape(row), short_layout(row), row["dtype"].get<std::string>(),
                   record->scope.device, record->scope.cache});
    for (size_t i = 0; i < own.size(); ++i) variety[name][i].insert(own[i]);
  }
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const auto& [name, own] : traits) {
    std::string stem = name.empty() ? "pool" : name;
    for (size_t i = 0; i < own.size(); ++i) {
      if (variety[name][i].size() > 1) stem = identifier_from(stem + '_' + own[i]);
    }
    std::string unique = stem;
    for (int number = 2; !taken.insert(unique).second; ++number)
      unique = fmt::format("{}_{}", stem, number);
    names.push_back(unique);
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
    if (record.scope.backend == name_of(vendor)) ours.push_back(&record);
  }
  const std::vector<std::string> names = launcher_names(ours);
  const std::string_view prefix = runtime_prefix(vendor);
  Exported exported;
  std::vector<const Record*> taken;
  std::string declarations;
  std::string definitions;
  for (size_t i = 0; i < ours.size(); ++i) {
    const Record& record = *ours[i];
    try {
      const Problem problem = problem_to_export(record);
      const gpu::Target target = gpu::target_of_class(record.scope.device);
      if (target.vendor != vendor || is_empty(problem)) throw InputError("the record is damaged");
      definitions +=
          '\n' + launcher_source(names[i], problem, Schedule::parse(record.schedule), target);
    } catch (const InputError& error) {
      exported.left_out.push_back(fmt::format("{}: {}", record.name, error.what()));
      continue;
    }
    declarations += fmt::format(kDeclaration, fmt::arg("title", c_literal(record.name)),
                                fmt::arg("config", config_in_comment(record.config)),
                                fmt::arg("schedule", c_literal(record.schedule)),
                                fmt::arg("device", c_literal(record.scope.device)),
                                fmt::arg("gpu", prefix), fmt::arg("name", names[i]));
    taken.push_back(&record);
    exported.keys.insert(record.key);
  }
  exported.text = fmt::format(
      kFile, fmt::arg("provenance", provenance(prefix, taken)), fmt::arg("symbol", symbol),
      fmt::arg("runtime_header",
               vendor == gpu::Vendor::cuda ? "cuda_runtime.h" : "hip/hip_runtime.h"),
      fmt::arg("declarations", declarations), fmt::arg("quiet", kQuiet), fmt::arg("loud", kLoud),
      fmt::arg("support", launcher_support(vendor)), fmt::arg("definitions", definitions));
  return exported;
}

}  // namespace pooltune
