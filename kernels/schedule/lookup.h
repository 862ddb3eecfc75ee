#pragma once

#include <pooltune/problem.h>
#include <optional>
#include <span>
#include <vector>

#include "kernels/schedule/catalog.h"

namespace pooltune {

enum class Source { untuned, neighbour, tuned, given };

// "default", "neighbour", "tuned" or "given".
std::string_view name_of(Source source);

struct Choice {
  Schedule schedule;
  Source source = Source::untuned;
  size_t winner = 0;  // the number of the Winner that it came from, if any
};

// What won a search. It points into a table or a database's records, and may hold anything.
struct Winner {
  const pooltune_problem* problem;
  const char* schedule;
  Limits limits;  // that it was tuned under
  size_t number;
};

// Finds a problem's schedule among tuned ones, for the library and the command line alike: its own
// winner, or else the algorithm of the nearest one, or else the default.
class Lookup {
 public:
  // All must outlive it.
  Lookup(std::span<const Family> families, const Problem& problem, Limits limits);

  // Whether a winner is worth considering. For passing over most of a table quickly.
  bool is_near(const pooltune_problem& tuned) const;
  void consider(const Winner& winner);

  // Throws MachineError if no family takes the problem.
  Choice choose() const;

 private:
  struct Near {
    Winner winner;
    float distance;
  };

  float reach() const;
  std::optional<Choice> own_winner() const;
  // As much of another problem's winner as is likely to help here; nothing if none of it is.
  std::optional<Schedule> borrow(const Catalog& here, const Problem& tuned,
                                 const Schedule& winner) const;

  std::span<const Family> families_;
  const Problem& problem_;
  pooltune_problem c_problem_;
  Limits limits_;
  std::vector<Near> nearest_;  // nearest first
};

// Another problem's schedule, fitted to the one that `entry` is for: its algorithm, with the
// family's own choice of threads and streaming.
Schedule borrowed(const Schedule& schedule, const Catalog::Entry& entry);

}  // namespace pooltune
