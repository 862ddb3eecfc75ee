#include "tuner/report/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace pooltune {
namespace {

constexpr size_t kPageWidth = 100;
constexpr size_t kLeastShrunk = 20;
constexpr size_t kGap = 2;

// Where each character of UTF-8 text begins, and then where the text ends.
std::vector<size_t> character_starts(const std::string& text) {
  std::vector<size_t> starts;
  for (size_t i = 0; i < text.size(); ++i) {
    if ((static_cast<unsigned char>(text[i]) & 0xc0U) != 0x80U) starts.push_back(i);
  }
  starts.push_back(text.size());
  return starts;
}

size_t width_of(const std::string& text) { return character_starts(text).size() - 1; }

// Names tend to differ at their ends.
std::string shortened(const std::string& text, size_t width) {
  const std::vector<size_t> starts = character_starts(text);
  if (starts.size() - 1 <= width) return text;
  return text.substr(0, starts[(width - 1) / 2]) + "…" +
         text.substr(starts[starts.size() - 1 - width / 2]);
}

}  // namespace

Table::Cell::Cell(std::string content, Tone colour)
    : text(printable(std::move(content))), tone(colour) {}

std::vector<size_t> Table::widths() const {
  std::vector<size_t> widths(columns_.size());
  for (const std::vector<Cell>& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i].text));
  }
  size_t total = 0;
  for (size_t i = 0; i < widths.size(); ++i) {
    if (widths[i] == 0) continue;
    widths[i] = std::max(widths[i], width_of(columns_[i].title));
    total += widths[i] + kGap;
  }
  for (size_t i = 0; i < widths.size(); ++i) {
    for (; columns_[i].may_shrink && total > kPageWidth + kGap && widths[i] > kLeastShrunk; --total)
      --widths[i];
  }
  return widths;
}

std::string Table::text(bool colour) const {
  const std::vector<size_t> width = widths();
  std::string text;
  const auto add_line = [&](const std::vector<Cell>& cells) {
    constexpr std::array kColours{"", "\x1b[32m", "\x1b[1;31m", "\x1b[2m"};
    for (size_t i = 0; i < cells.size(); ++i) {
      if (width[i] == 0) continue;
      std::string cell = shortened(cells[i].text, width[i]);
      const std::string padding(width[i] - width_of(cell), ' ');
      if (colour && cells[i].tone != Tone::plain)
        cell = fmt::format("{}{}\x1b[0m", kColours[static_cast<size_t>(cells[i].tone)], cell);
      text += columns_[i].align == Align::left ? cell + padding : padding + cell;
      text.append(kGap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  std::vector<Cell> titles;
  titles.reserve(columns_.size());
  for (const Column& column : columns_) titles.emplace_back(column.title, Tone::faint);
  add_line(titles);
  for (const std::vector<Cell>& row : rows_) add_line(row);
  return text;
}

}  // namespace pooltune
