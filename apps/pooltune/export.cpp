#include <fmt/core.h>
#include <fmt/format.h>

#include "apps/pooltune/winners.h"
#include "kernels/base/error.h"
#include "tuner/export/formats.h"
#include "tuner/export/source_text.h"

namespace pooltune {
namespace {

struct ExportFlags {
  std::string format = "json";
  std::string symbol = "pooltune_tuned";
};

Exported in_format(const ExportFlags& flags, const std::vector<Record>& records) {
  if (flags.format == "json") return export_json(records);
  if (flags.format == "csv") return export_csv(records);
  if (flags.format == "cpp") return export_header(records, flags.symbol);
  const gpu::Vendor vendor = flags.format == "cuda" ? gpu::Vendor::cuda : gpu::Vendor::rocm;
  return export_device_source(records, vendor, flags.symbol);
}

int export_winners(const Shared& shared, const ExportFlags& flags) {
  if (!is_identifier(flags.symbol))
    throw InputError("--symbol is \"{}\"; it must be a C identifier, such as yolo_pools",
                     flags.symbol);
  const Winners winners = select_winners(shared, Database::WithTrials::no);
  // A good file must not be replaced by an empty one.
  if (winners.records.empty()) return winners.exit_code;
  const Exported exported = in_format(flags, winners.records);
  if (!exported.keys.empty()) shared.emit(exported.text);
  for (const std::string& line : exported.left_out) say("pooltune: left out " + line);
  if (!exported.renamed.empty()) {
    say(fmt::format("pooltune: different problems share a name, so they are exported as {:.2000}",
                    fmt::to_string(fmt::join(exported.renamed, ", "))));
  }
  const auto is_missing = [&](const Record& record) { return !exported.keys.contains(record.key); };
  const auto missing = std::find_if(winners.records.begin(), winners.records.end(), is_missing);
  if (!shared.files.empty() && missing != winners.records.end()) {
    say(fmt::format("pooltune: {} is not tuned on a device that --format {} is for",
                    missing->subject.name, flags.format));
    return 1;
  }
  if (exported.keys.empty())
    throw InputError("{} has no records that --format {} is for, so nothing was written",
                     shared.database_path(), flags.format);
  return winners.exit_code;
}

}  // namespace

void add_export(Flags program, Shared& shared) {
  const auto values = std::make_shared<ExportFlags>();
  Flags flags =
      shared.command(program, "export", "Print the winners of every device in the database",
                     [&shared, values] { return export_winners(shared, *values); });
  shared.declare_files(flags, /*required=*/false);
  flags.choice("--format", values->format, {"json", "csv", "cpp", "cuda", "hip"},
               "A table, a header for libpooltune, or self-contained device source; json");
  flags.text("--symbol", values->symbol, "NAME",
             "Of the header's table, or of the device source's namespace; pooltune_tuned");
}

}  // namespace pooltune
