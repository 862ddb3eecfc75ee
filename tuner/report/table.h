#pragma once

#include <string>
#include <vector>

#include "tuner/base/printable.h"

namespace pooltune {

// A table for the terminal, fitted to 100 columns where its numbers allow.
class Table {
 public:
  enum class Align { left, right };
  enum class Tone { plain, good, bad, faint };

  struct Column {
    std::string title;
    Align align = Align::right;
    bool may_shrink = false;  // its cells are shortened in the middle if the table is too wide
  };

  struct Cell {
    Cell(std::string content = "", Tone colour = Tone::plain);
    Cell(const char* content) : Cell(std::string(content)) {}

    std::string text;
    Tone tone;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  // Columns that are empty in every row are left out.
  std::string text(bool colour) const;

 private:
  std::vector<size_t> widths() const;

  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace pooltune
