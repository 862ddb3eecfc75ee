#include "tuner/check/baseline_file.h"

#include <algorithm>
#include <filesystem>

#include "kernels/base/error.h"
#include "tuner/config/fields.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/results/document.h"
#include "tuner/results/result_json.h"

namespace pooltune {
namespace {

void read_context(BaselineFile& file, const Json& context) {
  if (!context.is_object()) return;
  if (const Json version = context.value("version", Json()); version.is_string())
    file.version = version;
  for (const Json& device : context.value("devices", Json::array())) {
    if (!device.is_object() || !device.value("backend", Json()).is_string()) continue;
    BaselineFile::Setting& setting = file.settings[device["backend"]];
    if (device.value("environment", Json()).is_object())
      setting.environment = environment_from_json(device["environment"]);
    if (device.value("drops_nan", Json()).is_boolean()) setting.drops_nan = device["drops_nan"];
  }
}

}  // namespace

BaselineFile::BaselineFile(std::string file) : path(std::move(file)) {
  const Json document = read_results_document(path);
  read_context(*this, document.value("context", Json()));
  size_t number = 0;
  for (const Json& json : document["results"]) {
    try {
      ++number;
      const Fields fields(Value("", json), std::nullopt);
      // Empty problems and failed ones have nothing to replay.
      if (fields.require("time_us").json().is_null() || fields.require("schedule").json().is_null())
        continue;
      const Row row{subject_from_json(json), Schedule::parse(fields.require("schedule").text()),
                    times_from_json(json)};
      rows.emplace(key_of(row.subject.problem.read()), row);
    } catch (const InputError& error) {
      throw InputError("{}: result {}: {}; it should be the output of bench --json", path, number,
                       error.what());
    }
  }
}

std::vector<BaselineFile> read_baselines(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return {BaselineFile(path)};
  std::vector<BaselineFile> files;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path().extension() == ".json") files.emplace_back(entry.path());
  }
  if (files.empty())
    throw InputError("--baseline {} has no .json files; save some with bench --json -o", path);
  std::sort(files.begin(), files.end(),
            [](const BaselineFile& a, const BaselineFile& b) { return a.path < b.path; });
  return files;
}

}  // namespace pooltune
