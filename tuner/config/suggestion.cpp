#include "tuner/config/suggestion.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace pooltune {
namespace {

// A change of letter counts as two edits, so that "kernel_size" is nearer to "kernel" than to
// "output_size".
size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t above = row[j];
      row[j] = letter == b[j - 1] ? diagonal : std::min(above, row[j - 1]) + 1;
      diagonal = above;
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view nearest_word(std::string_view word, std::span<const std::string_view> known) {
  const std::string lower = lower_case(word.substr(0, 100));
  return *std::min_element(known.begin(), known.end(), [&](std::string_view a, std::string_view b) {
    return edits_between(lower, a) < edits_between(lower, b);
  });
}

}  // namespace pooltune
