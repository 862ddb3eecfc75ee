#pragma once

#include "kernels/schedule/family.h"
#include "tuner/search/explorer.h"

namespace pooltune {

// What a search chooses from.
struct Field {
  struct Entry {
    std::string family;
    Offer offer;  // narrowed to what the user wants; never empty
  };

  std::vector<Entry> entries;   // cheapest first
  std::vector<Schedule> hints;  // tried first, where they are in the field: a neighbour's winner

  std::vector<Schedule> schedules() const;
  bool contains(const Schedule& schedule) const;
  // Each family's own choice.
  std::vector<Schedule> favourites() const;
};

struct Stopping {
  std::function<bool()> is_out_of_time;
  double floor_seconds = 0;  // `automatic` stops when it gets here
  bool has_budget = false;   // without one, `random` stops after a fixed number of trials
};

// Each gives whether it came to its own end, and not to that of the time.
bool explore(Strategy strategy, const Field& field, const Stopping& stopping, Explorer& explorer);
bool try_each(std::span<const Schedule> schedules, const Stopping& stopping, Explorer& explorer);

}  // namespace pooltune
