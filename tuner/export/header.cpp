#include <fmt/format.h>
#include <pooltune/pooltune.h>

#include <cmath>

#include "kernels/api/c_problem.h"
#include "kernels/base/error.h"
#include "tuner/export/formats.h"
#include "tuner/export/source_text.h"

namespace pooltune {
namespace {

// The macros of <math.h> would be a second header to need.
std::string c_double(double value) {
  if (std::isnan(value)) return "__builtin_nan(\"\")";
  if (std::isinf(value)) return value > 0 ? "__builtin_inf()" : "-__builtin_inf()";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string initialiser(const pooltune_axis& a) {
  return fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}}}", a.in, a.out, a.kernel, a.stride,
                     a.dilation, a.pad_begin, a.counted_begin, a.counted_end, a.adaptive);
}

// By position, since C++17 has no designated initialisers.
std::string initialiser(const pooltune_problem& p) {
  return fmt::format(
      "{{{}, {}, {}, {}, {}, {},\n      {{{}, {}, {}}},\n      {}, {}, {}, {}, {}, {}, {}, {}, {}, "
      "{}, {}, {}, {}}}",
      p.op, p.dtype, p.layout, p.rank, p.batch, p.channels, initialiser(p.axes[0]),
      initialiser(p.axes[1]), initialiser(p.axes[2]), p.indices, p.index_dtype, p.rounding,
      p.reduce, p.divisor, c_double(p.p), c_double(p.pad_value), p.samples, p.max_y, p.max_x,
      c_double(p.spatial_scale), p.sampling_ratio, p.aligned);
}

std::string_view backend_constant(const std::string& backend) {
  constexpr std::array kConstants{"POOLTUNE_CPU", "POOLTUNE_CUDA", "POOLTUNE_ROCM"};
  for (const int code : {POOLTUNE_CPU, POOLTUNE_CUDA, POOLTUNE_ROCM}) {
    if (backend == backend_name(code)) return kConstants[code];
  }
  throw InputError("this version has no backend {}", backend);
}

std::string entry_of(const Record& record) {
  const Scope& scope = record.scope;
  const Problem problem = problem_to_export(record);
  return fmt::format("    {{{}, {}, {}, {}, {},\n     {}, {},\n     {}}},\n",
                     c_literal(record.name), backend_constant(scope.backend),
                     c_literal(scope.device), scope.threads, scope.cache == "cold" ? 1 : 0,
                     c_literal(record.schedule), c_double(record.time_us),
                     initialiser(to_c(problem)));
}

constexpr std::string_view kHeader = R"({provenance}//
// Pass &{symbol} to pooltune_plan_create. C99 and C++17.
#ifndef POOLTUNE_TABLE_{symbol}
#define POOLTUNE_TABLE_{symbol}

#include <pooltune/pooltune.h>

#ifdef __cplusplus
#define POOLTUNE_TABLE_DATA inline constexpr
#else
#define POOLTUNE_TABLE_DATA __attribute__((unused)) static const
#endif

{entries}POOLTUNE_TABLE_DATA pooltune_table {symbol} = {{{format}, "{version}", {count}, {pointer}}};

#undef POOLTUNE_TABLE_DATA
#endif
)";

}  // namespace

Exported export_header(std::span<const Record> records, const std::string& symbol) {
  Exported exported;
  std::vector<const Record*> taken;
  std::string entries;
  for (const Record& record : records) {
    try {
      entries += entry_of(record);
      taken.push_back(&record);
      exported.keys.insert(record.key);
    } catch (const InputError& error) {
      exported.left_out.push_back(fmt::format("{}: {}", record.name, error.what()));
    }
  }
  if (!taken.empty()) {
    entries = fmt::format("POOLTUNE_TABLE_DATA pooltune_entry {}_entries[] = {{\n{}}};\n\n", symbol,
                          entries);
  }
  exported.text = fmt::format(
      kHeader, fmt::arg("provenance", provenance("cpp", taken)), fmt::arg("symbol", symbol),
      fmt::arg("entries", entries), fmt::arg("format", POOLTUNE_TABLE_FORMAT),
      fmt::arg("version", POOLTUNE_VERSION), fmt::arg("count", taken.size()),
      fmt::arg("pointer", taken.empty() ? "NULL" : symbol + "_entries"));
  return exported;
}

}  // namespace pooltune
