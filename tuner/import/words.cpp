#include "tuner/import/words.h"

#include <charconv>
#include <sstream>

#include "kernels/base/error.h"

namespace pooltune {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin <= text.size(); begin += parts.back().size() + 1)
    parts.emplace_back(text.substr(begin, text.find(separator, begin) - begin));
  return parts;
}

void for_each_line(std::string_view text, const LineReader& use) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::istringstream lines{std::string(text) + "\n\n"};
  std::vector<std::string> words;
  i64 number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::istringstream stream(line);
    bool goes_on = false;
    for (std::string word; stream >> word && word[0] != '#';) {
      goes_on = word.back() == '\\';
      if (goes_on) word.pop_back();
      if (!word.empty()) words.push_back(word);
    }
    if (goes_on || words.empty()) continue;
    const std::string place = fmt::format("line {}", number);
    try {
      use(place, words);
    } catch (const InputError& error) {
      throw InputError("{}: {}", place, error.what());
    }
    words.clear();
  }
}

i64 whole_number(std::string_view text, std::string_view what) {
  std::int32_t number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc{} || end != text.end() || number < 0)
    throw InputError("{} has \"{:.60}\"; it must be a whole number below 2^31", what, text);
  return number;
}

std::vector<i64> extents_of(std::string_view text, std::string_view what) {
  std::vector<i64> extents;
  for (const std::string& part : split(text, 'x')) extents.push_back(whole_number(part, what));
  return extents;
}

}  // namespace pooltune
