#pragma once

#include <utility>

#include "kernels/cpu/window/band_kernel.h"

namespace pooltune::cpu {

// Where a kernel prefetches while it computes a line, which is one output row. Memory is
// fastest when it is asked for strictly in order; prefetching ahead of each load, with its jumps
// from row to row, takes a third longer. Lengths are in bytes.
struct Lookahead {
  Lookahead() = default;
  // A line is computed in so many `steps`, and `tile` more are begun before it is finished.
  Lookahead(const WindowPlan& plan, i64 steps, i64 tile = 0);

  // Where windows lie close together, one stream passes through the whole input, this much for
  // each output element. Otherwise it is 0, and there is a stream for each new row or layer.
  double per_output = 0;
  i64 streams = 1;
  i64 pitch = 0;     // between streams
  i64 lead = 0;      // of the first stream
  i64 per_step = 0;  // of each stream; 0 for no prefetching
  // Where the streams leave a layer, they skip `gap`. They are `lead_in_layer` ahead within it.
  i64 layer = 0;
  i64 lead_in_layer = 0;
  i64 gap = 0;
  i64 element = 1;
  i64 input_size = 0;
};

class Prefetcher {
 public:
  Prefetcher(const Lookahead& lookahead, const Band& band, const Buffers& buffers)
      : lookahead_(lookahead),
        input_(reinterpret_cast<intptr_t>(buffers[Role::input])),
        output_origin_(band.output_origin) {}

  // Work goes on from these places in the tensors, in elements.
  [[gnu::always_inline]] void aim(i64 input, i64 output) {
    const Lookahead& plan = lookahead_;
    if (plan.per_step == 0) return;
    i64 place = plan.lead + (plan.per_output > 0
                                 ? static_cast<i64>(plan.per_output * real(output_origin_ + output))
                                 : input * plan.element);
    if (plan.gap > 0 && input * plan.element % plan.layer + plan.lead_in_layer >= plan.layer)
      place += plan.gap;
    next_ = input_ + place;
    rate_ = place < plan.input_size ? plan.per_step : 0;
  }

  // `kLines` cache lines are fetched at a time, which should be about what these steps take.
  template <int kLines>
  [[gnu::always_inline]] void advance(i64 steps = 1) {
    catch_up<kLines>(next_, steps);
  }

  // For tight loops, which another loop inside would rob of registers: each step takes what it can
  // in a straight line, and `catch_up` afterwards does the rest of those since `mark`.
  intptr_t mark() const { return next_; }

  template <int kLines>
  [[gnu::always_inline]] void nibble() {
    if (rate_ == 0) return;
    fetch<kLines>(next_);
    next_ += std::min<i64>(rate_, 64 * kLines);
  }

  template <int kLines>
  [[gnu::always_inline]] void catch_up(intptr_t mark, i64 steps) {
    if (rate_ == 0) return;
    const intptr_t end = mark + steps * rate_;
    fetch<kLines>(std::exchange(next_, end), end);
    for (i64 stream = 1; __builtin_expect(stream < lookahead_.streams, 0); ++stream)
      fetch<kLines>(mark + stream * lookahead_.pitch, end + stream * lookahead_.pitch);
  }

 private:
  template <int kLines>
  [[gnu::always_inline]] static void fetch(intptr_t begin) {
#pragma GCC unroll 8
    for (intptr_t line = 0; line < kLines; ++line)
      __builtin_prefetch(reinterpret_cast<const void*>(begin + 64 * line));
  }

  template <int kLines>
  [[gnu::always_inline]] static void fetch(intptr_t begin, intptr_t end) {
    for (; begin < end; begin += 64 * intptr_t{kLines}) fetch<kLines>(begin);
  }

  const Lookahead& lookahead_;
  intptr_t input_;
  i64 output_origin_;
  i64 rate_ = 0;
  intptr_t next_ = 0;
};

}  // namespace pooltune::cpu
