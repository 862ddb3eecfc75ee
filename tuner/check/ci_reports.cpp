#include "tuner/check/ci_reports.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "tuner/base/printable.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/report/result_tables.h"
#include "tuner/results/table_entries.h"

namespace pooltune {
namespace {

// Character references are plain text in both XML and Markdown.
std::string escaped(const std::string& text, std::string_view special) {
  std::string result;
  for (const char letter : printable(text)) {
    result += special.find(letter) == std::string_view::npos
                  ? std::string(1, letter)
                  : fmt::format("&#{};", static_cast<int>(letter));
  }
  return result;
}

// XML has no way to write U+FFFE or U+FFFF, nor bytes that are not UTF-8.
std::string xml(const std::string& text) {
  std::string result = escaped(Json::parse(json_text(text)).get<std::string>(), "<>&\"'");
  for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"}) {
    for (size_t at = result.find(forbidden); at != std::string::npos;
         at = result.find(forbidden, at))
      result.replace(at, forbidden.size(), "\uFFFD");
  }
  return result;
}

// An underscore inside a word is not markup, and most names have one.
std::string markdown(const std::string& text) {
  std::string result = escaped(text, "<>&\\`*[]|~$@#!");
  const auto is_word = [&](size_t at) {
    return at < result.size() && std::isalnum(static_cast<unsigned char>(result[at])) != 0;
  };
  for (size_t at = result.find('_'); at != std::string::npos; at = result.find('_', at + 1)) {
    if (!is_word(at - 1) || !is_word(at + 1)) result.replace(at, 1, "&#95;");
  }
  return result;
}

// A CI system keeps only one test of each name, so no two are the same, even once they are written.
std::vector<std::string> labels_of(const Results& results,
                                   std::string (*write)(const std::string&)) {
  std::vector<Namesake> namesakes;
  for (const Result& result : results) {
    const ProblemText& problem = result.subject.problem;
    const std::string layout = problem.short_layout.empty() ? "" : problem.short_layout + ' ';
    namesakes.push_back({write(fmt::format("{} {} {}{}", result.subject.name, problem.shape, layout,
                                           problem.dtype)),
                         {result.subject.scope.backend, write(generated_name(problem.read()))}});
  }
  return distinct_names(namesakes, ' ');
}

double new_us(const Result& result) { return result.times ? result.times->time_us : 0; }

// As the exit code has it.
std::string junit_element(const Result& result) {
  if (result.ending == Ending::finding) return "failure";
  if (!result.error.empty()) return "error";
  return result.verdict <= Verdict::skipped ? "skipped" : "";
}

}  // namespace

std::string count_verdicts(const Results& results) {
  std::map<Verdict, int> counts;
  for (const Result& result : results) ++counts[result.verdict];
  std::vector<std::string> parts;
  for (const auto& [verdict, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string junit_report(const Results& results) {
  const std::vector<std::string> labels = labels_of(results, xml);
  std::string cases;
  std::map<std::string, int> counts;
  for (size_t i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    const std::string message = xml(fmt::format(
        "{}: {} µs, was {} µs. {}", name_of(result.verdict), figure_text(new_us(result)),
        figure_text(result.comparison.old_us), result.remarks()));
    const std::string element = junit_element(result);
    ++counts[element];
    cases += fmt::format(
        "    <testcase classname=\"pooltune.{}\" "
        "name=\"{}\">{}<system-out>{}</system-out></testcase>\n",
        result.subject.scope.backend, labels[i],
        element.empty() ? "" : fmt::format("<{} message=\"{}\"/>", element, message), message);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"pooltune check\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
      "skipped=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
      results.size(), counts["failure"], counts["error"], counts["skipped"], cases);
}

std::string markdown_report(const Results& results, const std::vector<std::string>& remarks) {
  std::string text = fmt::format("### pooltune check: {}\n\n", count_verdicts(results));
  for (const std::string& remark : remarks) text += markdown(remark) + "\n\n";
  text +=
      "| Verdict | Problem | Backend | Old µs | New µs | New ÷ old | Note |\n| --- | --- | --- | "
      "---: | ---: | ---: | --- |\n";
  const std::vector<std::string> labels = labels_of(results, markdown);
  std::multimap<Verdict, size_t> worst_first;
  for (size_t i = 0; i < results.size(); ++i) worst_first.emplace(results[i].verdict, i);
  for (const auto& [verdict, i] : worst_first) {
    const Result& result = results[i];
    text += fmt::format("| {0}{1}{0} | {2} | {3} | {4} | {5} | {6} | {7} |\n",
                        is_finding(verdict) ? "**" : "", name_of(verdict), labels[i],
                        result.subject.scope.backend, figure_text(result.comparison.old_us),
                        figure_text(new_us(result)), figure_text(result.comparison.ratio),
                        markdown(result.remarks()));
  }
  return text;
}

}  // namespace pooltune
