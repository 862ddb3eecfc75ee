#pragma once

#include "kernels/cpu/window/band_kernel.h"

namespace pooltune::cpu {

// Where a kernel prefetches while it computes a line, which is one output row or a few. Memory is
// fastest when it is asked for strictly in order; prefetching ahead of each load, with its jumps
// from row to row, takes a third longer. Lengths are in bytes.
struct Lookahead {
  Lookahead() = default;
  // A line has `rows` output rows. `tile` more lines are begun before it is finished.
  Lookahead(const WindowPlan& plan, i64 rows, i64 tile = 0);

  // For a kernel whose next line is the same one of the next output layer.
  void follow_layers(const WindowPlan& plan, i64 rows);

  // Where windows lie close together, one stream passes through the whole input, this much for
  // each output element. Otherwise it is 0, and there is a stream for each new row or layer.
  double per_output = 0;
  i64 streams = 1;
  i64 pitch = 0;     // between streams
  i64 lead = 0;      // of the first stream
  i64 per_line = 0;  // of each stream; 0 for no prefetching
  i64 element = 1;
  i64 input_size = 0;
};

class Prefetcher {
 public:
  // `advance` is called `steps` times for each whole line.
  Prefetcher(const Lookahead& lookahead, const void* input, i64 steps)
      : lookahead_(lookahead),
        input_(reinterpret_cast<intptr_t>(input)),
        rate_(lookahead.per_line == 0 ? 0 : ceil_div(lookahead.per_line, steps)) {}

  // Work goes on from these places in the tensors, in elements.
  [[gnu::always_inline]] void aim(i64 input, i64 output) {
    if (rate_ == 0) return;
    const Lookahead& plan = lookahead_;
    goal_ = input_ + plan.lead +
            (plan.per_output > 0 ? static_cast<i64>(plan.per_output * static_cast<double>(output))
                                 : input * plan.element);
    if (output == 0 && plan.per_output > 0)
      next_ = input_;
    else if (std::abs(goal_ - next_) > kMostCatchUp)
      next_ = goal_;
  }

  [[gnu::always_inline]] void advance(i64 steps = 1) {
    for (goal_ += steps * rate_; next_ < goal_; next_ += kBurst) {
      if (next_ >= end_) continue;
      intptr_t place = next_;
      i64 left = lookahead_.streams;
      do {
#pragma GCC unroll 4
        for (i64 line = 0; line < kBurst; line += kLine)
          __builtin_prefetch(reinterpret_cast<const void*>(place + line));
        place += lookahead_.pitch;
      } while (__builtin_expect(--left > 0, 0));
    }
  }

 private:
  static constexpr i64 kLine = 64;
  static constexpr i64 kBurst = 4 * kLine;
  static constexpr i64 kMostCatchUp = 8 << 10;

  const Lookahead& lookahead_;
  intptr_t input_;
  intptr_t end_ = input_ + lookahead_.input_size;
  i64 rate_;
  intptr_t goal_ = 0;
  intptr_t next_ = 0;
};

}  // namespace pooltune::cpu
