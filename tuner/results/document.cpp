#include "tuner/results/document.h"

#include "kernels/base/error.h"
#include "kernels/base/files.h"
#include "tuner/config/fields.h"
#include "tuner/config/json.h"
#include "tuner/results/result_json.h"

namespace pooltune {
namespace {

constexpr i64 kFormatVersion = 1;

}  // namespace

std::string results_document(const Json& context, const Json& rows) {
  Json full_context{{"version", POOLTUNE_VERSION}};
  if (context.is_object()) full_context.update(context);
  std::string text = fmt::format("{{\"format_version\": {},\n \"context\": {},\n \"results\": [",
                                 kFormatVersion, json_text(full_context));
  std::string_view separator = "\n  ";
  for (const Json& row : rows) {
    text += std::exchange(separator, ",\n  ");
    text += json_text(row);
  }
  return text + "\n ]}\n";
}

std::string results_document(const Json& context, ResultKind kind, const Results& results) {
  Json rows = Json::array();
  for (const Result& result : results) rows.push_back(to_json(result, kind));
  return results_document(context, rows);
}

Json read_results_document(const std::string& path) {
  const std::string text = read_file(path, i64{1} << 30);
  try {
    Json document = parse_json(text);
    const Fields fields(Value("", document), std::nullopt);
    if (!fields.find("format_version"))
      throw InputError("it is not the JSON output of a pooltune command");
    if (const i64 format = fields.require("format_version").integer(1); format > kFormatVersion) {
      throw InputError("it is in format {}, newer than this pooltune's {}; upgrade pooltune",
                       format, kFormatVersion);
    }
    if (const Value results = fields.require("results"); !results.is_list())
      results.refuse("a list");
    return document;
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

}  // namespace pooltune
