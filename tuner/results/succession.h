#pragma once

#include <set>
#include <span>

#include "tuner/results/record.h"

namespace pooltune {

// Which of the records for one scope and problem is current. That depends only on what they hold,
// so every command agrees, and so do merges in any order.
//
// A later record takes over from an earlier one, unless the earlier one's search was wider. A
// search times the current winner beside its own, and records what that showed where the dates and
// widths would not: that it replaces some records, or has yielded.

// Puts the current one first, and the others from newest to oldest.
void sort_current_first(std::span<Record> history);

// Whether `a` tried all that `b` did. A search that was cut short is narrower than any that was
// not.
bool is_as_wide(const SearchFacts& a, const SearchFacts& b);

// What `record` must replace to be current among `history`.
std::set<std::string> to_replace(const Record& record, std::span<const Record> history);

}  // namespace pooltune
