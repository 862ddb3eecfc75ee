#include "kernels/problem/distance.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/base/overloaded.h"

namespace pooltune {
namespace {

// |log2(a ÷ b)| to within a tenth, from the floats' own exponents.
float doublings(float a, float b) {
  constexpr float kPerDoubling = 1 << 23;
  return static_cast<float>(std::abs(i64{std::bit_cast<int32_t>(a)} - std::bit_cast<int32_t>(b))) /
         kPerDoubling;
}

float size(i64 extent) { return static_cast<float>(std::max<i64>(extent, 1)); }

bool are_kin(const pooltune_problem& a, const pooltune_problem& b) {
  if (a.op != b.op || a.dtype != b.dtype) return false;
  const bool is_sequence = a.op == POOLTUNE_SEQUENCE_POOL;
  if (!is_sequence && a.layout != b.layout) return false;
  if ((is_sequence || a.op == POOLTUNE_ROI_ALIGN) && a.reduce != b.reduce) return false;
  return (!is_sequence && a.op != POOLTUNE_MAX_POOL) || (a.indices != 0) == (b.indices != 0);
}

float input_elements(const pooltune_problem& p) {
  const float row = size(p.channels) * size(p.axes[2].in);
  return p.op == POOLTUNE_SEQUENCE_POOL
             ? row
             : row * size(p.batch) * size(p.axes[1].in) * size(p.axes[0].in);
}

// The window decides the algorithm, so it weighs most; then the extent that vectors run along.
float window_distance(const pooltune_problem& a, const pooltune_problem& b, float sum,
                      float enough) {
  const bool last = a.layout == POOLTUNE_CHANNELS_LAST;
  sum += (last ? 1 : 0.1F) * doublings(size(a.channels), size(b.channels));
  for (int i = 2; i >= 0 && sum < enough; --i) {
    const pooltune_axis& x = a.axes[i];
    const pooltune_axis& y = b.axes[i];
    // Plus one, so that a kernel of 2 is nearer to 3 than one of 20 is to 30.
    sum += 2 * doublings(size(std::min(x.kernel, x.in)) + 1, size(std::min(y.kernel, y.in)) + 1) +
           2 * doublings(size(x.in) / size(x.out) + 1, size(y.in) / size(y.out) + 1) +
           doublings(size(x.dilation), size(y.dilation)) +
           (i == 2 && !last ? 1 : 0.25F) * doublings(size(x.in), size(y.in));
  }
  return sum;
}

}  // namespace

std::string kinship_of(const Problem& problem) {
  const int reduction =
      std::visit(Overloaded{[](const WindowProblem& kind) { return static_cast<int>(kind.op); },
                            [](const BilinearProblem&) { return 0; },
                            [](const auto& kind) { return static_cast<int>(kind.reduce); }},
                 problem);
  const std::optional<Layout> layout = layout_of(problem);
  return fmt::format("{}.{} {} {}{}", problem.index(), reduction, name_of(dtype_of(problem)),
                     layout ? name_of(*layout) : "rows",
                     operands_of(problem).find(Role::indices) != nullptr ? " indices" : "");
}

float distance(const pooltune_problem& a, const pooltune_problem& b, float enough) {
  if (!are_kin(a, b)) return enough;
  // The footprint decides the cache level.
  const float footprint = doublings(input_elements(a), input_elements(b));
  if (footprint >= enough) return enough;
  if (a.op <= POOLTUNE_LP_POOL) return window_distance(a, b, footprint, enough);
  const float channels = doublings(size(a.channels), size(b.channels));
  if (a.op == POOLTUNE_SEQUENCE_POOL) {
    return footprint + 2 * channels +
           doublings(size(a.axes[2].in) / size(a.batch) + 1,
                     size(b.axes[2].in) / size(b.batch) + 1);
  }
  const float samples = doublings(size(a.samples), size(b.samples));
  if (a.op == POOLTUNE_BILINEAR_SAMPLE) return footprint + channels + samples;
  return footprint + channels + samples +
         doublings(size(a.sampling_ratio), size(b.sampling_ratio)) +
         doublings(size(a.axes[1].out) * size(a.axes[2].out),
                   size(b.axes[1].out) * size(b.axes[2].out));
}

i64 typical_length(const Offsets& offsets) {
  return static_cast<i64>(
      std::bit_floor(static_cast<u64>(offsets.rows() / std::max<i64>(offsets.sequences(), 1))));
}

bool is_same_for_tuning(const Problem& a, const Problem& b) {
  const auto* x = std::get_if<SequenceProblem>(&a);
  const auto* y = std::get_if<SequenceProblem>(&b);
  if (x == nullptr || y == nullptr) return a == b;
  const auto facts = [](const SequenceProblem& p) {
    return std::tuple(p.reduce, p.dtype, p.width, p.indices, p.index_dtype, p.offsets.sequences(),
                      typical_length(p.offsets));
  };
  return facts(*x) == facts(*y);
}

}  // namespace pooltune
