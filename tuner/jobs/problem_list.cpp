#include "tuner/jobs/problem_list.h"

#include <fmt/format.h>
#include <charconv>
#include <iostream>

#include "kernels/base/error.h"
#include "tuner/base/name_filter.h"
#include "tuner/base/printable.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/import/import.h"

namespace pooltune {
namespace {

std::vector<NamedProblem> load_file(const std::string& file, const LoadOptions& options,
                                    GivenShapes& shapes) {
  const std::string text = read_problem_file(file);
  if (options.imports || is_onnx(file, text)) {
    const Imported imported = import_any(file, text, shapes);
    for (const std::string& remark : imported.remarks())
      std::cerr << "pooltune: " << printable(remark) << '\n';
    return imported.problems();
  }
  Json config;
  try {
    config = parse_json(text);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file, error.what());
  }
  if (options.offsets_optional) {
    if (!config.is_object() || !config.contains("problems")) {
      config = {{"problems", config.is_array() ? config : Json::array({config})}};
    }
    Json& defaults = config.emplace("defaults", Json::object()).first.value();
    if (defaults.is_object() && !defaults.contains("lengths"))
      defaults.emplace("lod", Json::array({0}));
  }
  return read_config(config, file);
}

}  // namespace

std::vector<NamedProblem> load_problems(const std::vector<std::string>& files,
                                        const LoadOptions& options) {
  GivenShapes shapes(options.shapes);
  std::vector<NamedProblem> problems;
  for (const std::string& file : files) {
    std::vector<NamedProblem> more = load_file(file, options, shapes);
    std::move(more.begin(), more.end(), std::back_inserter(problems));
    if (std::ssize(problems) > kMaxProblems) {
      throw InputError("{}: with it there are more than the limit of {} problems", file,
                       kMaxProblems);
    }
  }
  shapes.check_all_claimed();
  if (problems.empty())
    throw InputError("there are no problems to work on in {}", fmt::join(files, ", "));
  return problems;
}

void keep_matching(std::vector<NamedProblem>& problems, const std::string& pattern) {
  if (pattern.empty()) return;
  const auto matches = name_filter(pattern);
  std::erase_if(problems, [&](const NamedProblem& named) {
    return !matches(named.name) &&
           std::none_of(named.aliases.begin(), named.aliases.end(), matches);
  });
  if (problems.empty()) throw InputError("--filter \"{}\" matches no problem's name", pattern);
}

void keep_shard(std::vector<NamedProblem>& problems, const std::string& shard) {
  if (shard.empty()) return;
  i64 index = -1;
  i64 count = 0;
  const char* end = shard.data() + shard.size();
  const char* slash = std::from_chars(shard.data(), end, index).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, end, count).ptr != end || index < 0 ||
      index >= count) {
    throw InputError("--shard is \"{}\"; it must be I/N with I from 0 to N - 1, such as 0/4",
                     shard);
  }
  std::set<std::pair<double, std::string>, std::greater<>> by_effort;
  std::set<std::string> seen;
  for (const NamedProblem& named : problems) {
    const auto [key, is_new] = seen.insert(key_of(named.problem));
    if (is_new) by_effort.emplace(effort_of(named.problem), *key);
  }
  // Dealt forth and back, so that no share always gets the costlier one.
  std::set<std::string> ours;
  i64 dealt = 0;
  for (const auto& [effort, key] : by_effort) {
    const i64 seat = dealt / count % 2 == 0 ? dealt % count : count - 1 - dealt % count;
    if (seat == index) ours.insert(key);
    ++dealt;
  }
  std::erase_if(problems,
                [&](const NamedProblem& named) { return !ours.contains(key_of(named.problem)); });
}

double effort_of(const Problem& problem) { return 4e6 + operands_of(problem).bytes(); }

}  // namespace pooltune
