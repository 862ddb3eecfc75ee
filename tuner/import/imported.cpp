#include "tuner/import/imported.h"

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"

namespace pooltune {
namespace {

// A config takes only UTF-8, of limited length. The end of a long name tells most.
std::string fit_for_config(const std::string& name) {
  constexpr size_t kLongest = 300;
  const std::string tail = name.substr(name.size() - std::min(name.size(), kLongest));
  return Json::parse(json_text(tail)).get<std::string>();
}

}  // namespace

void Imported::add(const std::string& place, const std::string& name, const Json& config,
                   i64 count) {
  Problem problem;
  try {
    problem = read_problem(config);
  } catch (const InputError& error) {
    return skip(place, error.what());
  }
  if (repeats_ == Repeats::counted) {
    const auto [known, is_new] = places_.try_emplace(key_of(problem), problems_.size());
    if (!is_new) {
      NamedProblem& first = problems_[known->second];
      first.count += count;
      if (!name.empty() && fit_for_config(name) != first.name)
        first.aliases.push_back(fit_for_config(name));
      return;
    }
  }
  if (std::ssize(problems_) == kMaxProblems)
    throw InputError("it has more than the limit of {} problems; split it", kMaxProblems);
  problems_.push_back({.name = name.empty() ? generated_name(problem) : fit_for_config(name),
                       .problem = problem,
                       .count = count,
                       .origin = file_ + ": " + place});
}

void Imported::skip(const std::string& place, const std::string& reason) {
  skipped_.push_back(fmt::format("{}: skipped {}: {}", file_, place, reason));
}

std::vector<std::string> Imported::remarks() const {
  if (problems_.empty() && skipped_.empty()) return {file_ + ": it has no pooling layers"};
  return skipped_;
}

std::string config_text(const std::vector<NamedProblem>& problems) {
  std::string text = "{\"problems\": [";
  for (const NamedProblem& named : problems) {
    Json config{{"name", named.name}};
    config.update(to_config(named.problem));
    if (named.count > 1) config["count"] = named.count;
    if (!named.aliases.empty()) config["aliases"] = named.aliases;
    text += (&named == problems.data() ? "\n  " : ",\n  ") + json_text(config);
  }
  return text + "\n]}\n";
}

}  // namespace pooltune
