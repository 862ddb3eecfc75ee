#include <fmt/format.h>
#include <pooltune/pooltune.h>

#include <cmath>

#include "tuner/export/formats.h"
#include "tuner/export/source_text.h"
#include "tuner/results/table_entries.h"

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

std::string initialiser(const pooltune_entry& entry) {
  constexpr std::array kBackends{"POOLTUNE_CPU", "POOLTUNE_CUDA", "POOLTUNE_ROCM"};
  return fmt::format("    {{{}, {}, {}, {}, {},\n     {}, {},\n     {}}},\n", c_literal(entry.name),
                     kBackends[entry.backend], c_literal(entry.device_class), entry.threads,
                     entry.cold, c_literal(entry.schedule), c_double(entry.time_us),
                     initialiser(entry.problem));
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
  const TableEntries table = table_entries(records);
  Exported exported{.left_out = table.left_out, .renamed = table.renamed};
  std::vector<const Record*> taken;
  std::string entries;
  for (const TableEntry& entry : table.entries) {
    entries += initialiser(entry.to_c());
    taken.push_back(entry.record);
    exported.keys.insert(entry.record->key);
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
