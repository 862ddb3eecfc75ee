#include "kernels/cpu/window/shuffle_program.h"

#include <bit>
#include <cstring>
#include <map>

namespace pooltune::cpu {
namespace {

// A pattern's lanes, each as the bits of a 32- or 64-bit lane.
using Pattern = std::vector<i64>;

struct Draft {
  i64 input = 0;
  i64 outputs = 0;
  i64 pattern = 0;
  i64 index = 0;
};

class Drafter {
 public:
  Drafter(const WindowPlan& plan, i64 lanes, i64 vectors, double (*factor)(double))
      : g_(plan.geometry),
        arithmetic_(plan.arithmetic),
        lanes_(lanes),
        reach_(lanes * vectors),
        factor_(factor) {}

  // The step whose first output is `output`.
  Draft draft(i64 output) {
    const i64 pixel = output / g_.channels;
    const i64 origin = (pixel * g_.width.window_step - g_.width.pad_begin) * g_.channels;
    // Away from the borders, steps that start on the same channel differ only by a shift.
    const bool repeats = pixel >= g_.width.inner_begin &&
                         (output + lanes_) / g_.channels < g_.width.inner_end &&
                         origin + g_.channels + reach_ <= g_.input_row;
    if (!repeats) return work_out(output);
    const i64 index_origin = pixel * g_.index_advance();
    auto [known, is_new] = interior_.try_emplace(output % g_.channels);
    if (is_new) {
      known->second = work_out(output);
      known->second.input -= origin;
      known->second.index -= index_origin;
    }
    Draft shifted = known->second;
    shifted.input += origin;
    shifted.index += index_origin;
    return shifted;
  }

  const std::map<Pattern, i64>& patterns() const { return patterns_; }

 private:
  struct Lane {
    Taps taps;
    i64 first;  // offset of its first tap in the row
  };

  Draft work_out(i64 output) {
    const i64 tap_pitch = g_.width.tap_step * g_.channels;
    std::vector<Lane> taken;
    i64 low = g_.input_row;
    i64 high = 0;
    for (i64 next = output; next < std::min(output + lanes_, g_.output_row); ++next) {
      const Taps taps = g_.width.taps(next / g_.channels);
      const i64 first = taps.first * g_.channels + next % g_.channels;
      const i64 last = first + (taps.count - 1) * tap_pitch;
      if (std::max(high, last) - std::min(low, first) >= reach_) break;
      low = std::min(low, first);
      high = std::max(high, last);
      taken.push_back({taps, first});
    }
    // Loads stay inside the row if it is long enough.
    const i64 input = std::min(low, std::max<i64>(g_.input_row - reach_, 0));
    const i64 index = g_.first_index(taken[0].taps);
    const auto [known, is_new] =
        patterns_.try_emplace(pattern_of(taken, input, index), static_cast<i64>(patterns_.size()));
    return {input, static_cast<i64>(taken.size()), known->second, index};
  }

  Pattern pattern_of(const std::vector<Lane>& taken, i64 input, i64 index) const {
    const i64 taps = g_.width.max_taps();
    Pattern pattern((1 + 2 * taps) * lanes_);
    for (i64 i = 0; i < lanes_; ++i) {
      const Lane& lane = taken[std::min<size_t>(i, taken.size() - 1)];
      const double factor = factor_(g_.column_divisor(lane.taps));
      pattern[i] = arithmetic_.lane_bytes == 8 ? std::bit_cast<i64>(factor)
                                               : std::bit_cast<int32_t>(static_cast<float>(factor));
      for (i64 tap = 0; tap < taps; ++tap) {
        // A window with fewer taps repeats its last, which a maximum does not notice.
        const i64 present = std::min(tap, lane.taps.count - 1);
        pattern[(1 + 2 * tap) * lanes_ + i] =
            lane.first + present * g_.width.tap_step * g_.channels - input;
        pattern[(2 + 2 * tap) * lanes_ + i] =
            arithmetic_.reduction == Reduction::argmax
                ? g_.first_index(lane.taps) + present * g_.index_step() - index
                : -static_cast<i64>(present == tap);
      }
    }
    return pattern;
  }

  const Geometry& g_;
  const Arithmetic& arithmetic_;
  i64 lanes_;
  i64 reach_;
  double (*factor_)(double);
  std::map<Pattern, i64> patterns_;
  std::map<i64, Draft> interior_;
};

// Makes `next`, which has the same pattern, one more repeat of `step` if it lies where that would.
bool try_to_extend(ShuffleProgram::Step& step, const ShuffleProgram::Step& next) {
  // Threads share out a single long row by its steps.
  constexpr i64 kMaxRepeats = 64;
  if (step.repeats == 1) {
    step.input_advance = next.input - step.input;
    step.output_advance = next.output - step.output;
    step.index_advance = next.index - step.index;
  }
  const bool follows = step.repeats < kMaxRepeats &&
                       next.input == step.input + step.repeats * step.input_advance &&
                       next.output == step.output + step.repeats * step.output_advance &&
                       next.index == step.index + step.repeats * step.index_advance;
  if (follows) ++step.repeats;
  return follows;
}

}  // namespace

i64 ShuffleProgram::outputs_per_step(const Geometry& geometry, i64 lanes, i64 vectors) {
  const WalkedAxis& width = geometry.width;
  const i64 reach = lanes * vectors;
  if (geometry.input_row <= reach) return std::min(lanes, geometry.output_row);
  const i64 spare = reach - (width.max_taps() - 1) * width.tap_step * geometry.channels;
  if (spare < 1) return 0;
  const i64 pitch =
      (width.adaptive ? ceil_div(width.in, width.out) : width.window_step) * geometry.channels;
  return std::min({spare / pitch * geometry.channels + std::min(spare % pitch, geometry.channels),
                   lanes, geometry.output_row});
}

ShuffleProgram::ShuffleProgram(const WindowPlan& plan, i64 lanes, i64 vectors,
                               double (*factor)(double divisor)) {
  Drafter drafter(plan, lanes, vectors, factor);
  std::vector<i64> pattern_of_step;
  for (i64 output = 0; output < plan.geometry.output_row;) {
    // A last step that overlaps the one before it can store a whole vector.
    const i64 last_whole = plan.geometry.output_row - lanes;
    if (last_whole > 0 && output > last_whole && drafter.draft(last_whole).outputs == lanes &&
        steps_.back().output < last_whole) {
      output = last_whole;
    }
    const Draft draft = drafter.draft(output);
    const Step step{draft.input, output, nullptr, draft.index};
    if (steps_.empty() || pattern_of_step.back() != draft.pattern ||
        !try_to_extend(steps_.back(), step)) {
      steps_.push_back(step);
      pattern_of_step.push_back(draft.pattern);
    }
    output += draft.outputs;
    ++vectors_;
  }
  const i64 lane_bytes = plan.arithmetic.lane_bytes;
  const i64 pattern_bytes = std::ssize(drafter.patterns().begin()->first) * lane_bytes;
  patterns_ = hwy::AllocateAligned<std::byte>(drafter.patterns().size() * pattern_bytes);
  for (const auto& [pattern, number] : drafter.patterns()) {
    static_assert(std::endian::native == std::endian::little);
    for (size_t i = 0; i < pattern.size(); ++i) {
      std::memcpy(&patterns_[number * pattern_bytes + i * lane_bytes], &pattern[i], lane_bytes);
    }
  }
  for (size_t i = 0; i < steps_.size(); ++i)
    steps_[i].pattern = &patterns_[pattern_of_step[i] * pattern_bytes];
}

}  // namespace pooltune::cpu
