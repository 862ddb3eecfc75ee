#pragma once

#include "tuner/base/stopwatch.h"

namespace pooltune {

// Whether this is a virtual machine, whose host may move its cores or share their caches at any
// time.
bool is_virtual_machine();

// Tells whether other processes have been busy since it was made. Load averages and stolen time are
// too slow or too rare to show a neighbour; the machine's busy time less our own shows each one.
class NeighbourWatch {
 public:
  NeighbourWatch();

  // It may take a moment's longer look.
  bool saw_one() const;
  // Looks for a moment.
  static bool sees_one_now();

 private:
  Stopwatch clock_;
  double others_at_start_;
};

}  // namespace pooltune
