#pragma once

#include <string>

#include "kernels/base/arithmetic.h"
#include "tuner/base/stopwatch.h"

namespace pooltune {

// Whether a descriptor is a terminal that wants colour.
bool wants_colour(int descriptor);

// Progress and messages on standard error: a bar with the time left on a terminal, and plain lines
// in a pipe.
class Progress {
 public:
  // `weight` is the sum of the steps' weights, which are in proportion to their expected times.
  Progress(i64 steps, double weight);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void begin_step(const std::string& label, double weight);
  void say(const std::string& message) const;

 private:
  void draw() const;
  void erase() const;

  bool is_terminal_;
  i64 steps_;
  i64 step_ = 0;
  double weight_;
  double done_ = 0;
  double current_ = 0;
  std::string label_;
  Stopwatch clock_;
};

}  // namespace pooltune
