#include "tuner/check/ci_reports.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "tuner/config/json.h"
#include "tuner/report/result_tables.h"
#include "tuner/report/table.h"

namespace pooltune {
namespace {

constexpr std::array kWorstFirst{"wrong", "slower", "inconclusive", "faster", "ok"};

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

std::string xml(const std::string& text) { return escaped(text, "<>&\"'"); }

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

std::string label_of(const Json& row) {
  return fmt::format("{} {} {}{}{}", row["name"].get<std::string>(), short_shape(row),
                     short_layout(row), row["layout"].is_null() ? "" : " ",
                     row["dtype"].get<std::string>());
}

std::string note_of(const Json& row) { return row.value("error", "") + row.value("note", ""); }

}  // namespace

std::string count_verdicts(const Json& rows) {
  std::vector<std::string> parts;
  for (const char* verdict : kWorstFirst) {
    const auto count = std::count_if(rows.begin(), rows.end(),
                                     [&](const Json& row) { return row["verdict"] == verdict; });
    if (count > 0) parts.push_back(fmt::format("{} {}", count, verdict));
  }
  return parts.empty() ? "no problems" : fmt::to_string(fmt::join(parts, ", "));
}

std::string junit_report(const Json& rows, bool inconclusive_fails) {
  std::string cases;
  std::map<std::string, int> counts;
  for (const Json& row : rows) {
    const std::string verdict = row["verdict"];
    const std::string message =
        xml(fmt::format("{}: {} µs, was {} µs. {}", verdict, number_text(row, "time_us"),
                        number_text(row, "old_us"), note_of(row)));
    std::string element = verdict == "wrong" || verdict == "slower" ? "failure" : "";
    if (verdict == "inconclusive")
      element = row.contains("error") ? "error" : (inconclusive_fails ? "failure" : "skipped");
    ++counts[element];
    cases += fmt::format(
        "    <testcase classname=\"pooltune.{}\" "
        "name=\"{}\">{}<system-out>{}</system-out></testcase>\n",
        row["backend"].get<std::string>(), xml(label_of(row)),
        element.empty() ? "" : fmt::format("<{} message=\"{}\"/>", element, message), message);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"pooltune check\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
      "skipped=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
      rows.size(), counts["failure"], counts["error"], counts["skipped"], cases);
}

std::string markdown_report(const Json& rows, const std::vector<std::string>& remarks) {
  std::string text = fmt::format("### pooltune check: {}\n\n", count_verdicts(rows));
  for (const std::string& remark : remarks) text += markdown(remark) + "\n\n";
  text +=
      "| Verdict | Problem | Backend | Old µs | New µs | New ÷ old | Note |\n| --- | --- | --- | "
      "---: | ---: | ---: | --- |\n";
  for (const std::string_view verdict : kWorstFirst) {
    for (const Json& row : rows) {
      if (row["verdict"] != verdict) continue;
      text += fmt::format("| {0}{1}{0} | {2} | {3} | {4} | {5} | {6} | {7} |\n",
                          verdict == "wrong" || verdict == "slower" ? "**" : "", verdict,
                          markdown(label_of(row)), row["backend"].get<std::string>(),
                          number_text(row, "old_us"), number_text(row, "time_us"),
                          number_text(row, "ratio"), markdown(note_of(row)));
    }
  }
  return text;
}

}  // namespace pooltune
