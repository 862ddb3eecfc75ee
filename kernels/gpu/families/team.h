#pragma once

#include "kernels/gpu/families/constants.h"
#include "kernels/gpu/families/recipe.h"

namespace pooltune::gpu {

// What teams of threads are to reduce: the host's side of team.cuh.
struct TeamWork {
  Reducer reducer;
  i64 items = 0;     // windows or sequences
  i64 channels = 1;  // of each
  i64 taps = 0;      // of a typical item
  i64 vector = 1;    // elements per load: channels or, if there is only one, taps

  i64 group() const { return channels == 1 ? 1 : vector; }
  i64 packs() const { return channels / group(); }
  i64 steps() const { return ceil_div(taps, vector / group()); }

  // "block", "columns" and "lanes", with the team within the block and the device's limits.
  Space space(const Target& target, i64 most_steps) const;
  // Lanes are added, while each has a few steps left, until `teams` teams keep the device busy.
  Settings preferred(const Target& target, i64 teams, i64 steps) const;
  // Into how many parts an item should be cut, if one block per item leaves the device idle.
  i64 preferred_parts(const Target& target) const;

  Pass pass(std::string entry, const Settings& settings, i64 teams_per_unit) const;
  // A program without passes. With `parts` above 0, it has a merge kernel, and a workspace for so
  // many parts in each unit.
  Program program(Constants constants, const Settings& settings, const Target& target, i64 steps,
                  i64 parts) const;

 private:
  i64 shared_bytes(const Settings& settings, const Target& target) const;
  i64 preferred_columns(const Target& target) const;
};

}  // namespace pooltune::gpu
