#include "tuner/export/source_text.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "tuner/config/suggestion.h"

namespace pooltune {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter_or_digit(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) &&
         std::all_of(text.begin(), text.end(),
                     [](char letter) { return letter == '_' || is_letter_or_digit(letter); });
}

std::string identifier_from(std::string_view text) {
  std::string name;
  for (const char letter : lower_case(text)) {
    if (is_letter_or_digit(letter)) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  return name.substr(0, name.find_last_not_of('_') + 1);
}

std::string c_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char letter : text) {
    // A ? could start a trigraph, and a * could start or end a comment.
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' &&
                          letter != '?' && letter != '*';
    literal +=
        is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return literal + '"';
}

std::string provenance(std::string_view format, std::span<const Record* const> records) {
  std::set<std::string> devices;
  for (const Record* record : records) devices.insert(record->subject.scope.device);
  std::string text =
      fmt::format("// Written by pooltune {} with export --format {}, for {}\n", POOLTUNE_VERSION,
                  format, devices.empty() ? "no device." : "these devices:");
  for (const std::string& device : devices) text += "//   " + c_literal(device) + '\n';
  return text;
}

}  // namespace pooltune
