#include "kernels/problem/axis.h"

#include <numeric>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

__extension__ using i128 = __int128;

// Leaves room to add a few positions without overflow.
constexpr i64 kMaxPosition = i64{1} << 61;

struct TapRange {
  i64 begin;
  i64 end;
};

// The tap numbers, of the window at `start`, whose positions lie in [low, high).
TapRange taps_between(const Axis& axis, i64 start, i64 low, i64 high) {
  const auto first_at = [&](i64 position) {
    const i64 distance = position - start;
    const i64 tap = axis.dilation == 1 ? distance : ceil_div(distance, axis.dilation);
    return std::clamp<i64>(tap, 0, axis.kernel);
  };
  return {first_at(low), first_at(high)};
}

Axis empty_axis() { return {.in = 0, .out = 0, .counted_end = 0}; }

void resolve_same_padding(AxisSpec& spec, i64 span) {
  const i64 out = ceil_div(spec.in, spec.stride);
  const i64 total = std::max<i64>((out - 1) * spec.stride + span - spec.in, 0);
  spec.pad_begin = spec.padding == PaddingMode::same_lower ? total - total / 2 : total / 2;
  spec.pad_end = total - spec.pad_begin;
}

i64 count_windows(const AxisSpec& spec, i64 span) {
  const i64 slack = spec.in + spec.pad_begin + spec.pad_end - span;
  if (spec.ceil_mode == CeilMode::floor) return floor_div(slack, spec.stride) + 1;
  const i64 last = ceil_div(slack, spec.stride);
  const bool starts_outside = last * spec.stride - spec.pad_begin >= spec.in;
  return spec.ceil_mode == CeilMode::ceil && starts_outside ? last : last + 1;
}

i64 counted_end(const AxisSpec& spec, i64 reach) {
  switch (spec.counting) {
    case Counting::input:
      return spec.in;
    case Counting::padded:
      return spec.in + spec.pad_end;
    case Counting::begin_mirrored:
      return spec.in + spec.pad_begin;
    case Counting::full:
      break;
  }
  return reach;
}

}  // namespace

i64 Axis::interior_begin() const {
  return adaptive ? 0 : std::min(ceil_div(pad_begin, stride), out);
}

i64 Axis::interior_end() const {
  if (adaptive) return 0;
  return std::clamp(floor_div(in + pad_begin - span(), stride) + 1, interior_begin(), out);
}

Taps Axis::taps(i64 window) const {
  if (adaptive) {
    const auto first = static_cast<i64>(i128{window} * in / out);
    const auto end = static_cast<i64>((i128{window + 1} * in + out - 1) / out);
    return {.first = first, .count = end - first, .counted = end - first};
  }
  const i64 start = window * stride - pad_begin;
  const TapRange inside = taps_between(*this, start, 0, in);
  const TapRange counted = taps_between(*this, start, counted_begin, counted_end);
  return {.first = inside.end > inside.begin ? start + inside.begin * dilation : 0,
          .count = inside.end - inside.begin,
          .skipped = inside.begin,
          .counted = counted.end - counted.begin};
}

bool Axis::has_empty_window() const {
  if (out == 0) return false;
  if (taps(0).count == 0 || taps(out - 1).count == 0) return true;
  // In between, a window can miss the input only by stepping over it.
  if (dilation <= in) return false;
  for (i64 window = 1; window < interior_begin(); ++window) {
    if (taps(window).count == 0) return true;
  }
  return false;
}

bool Axis::is_global() const { return out == 1 && taps(0).count == in; }

Axis sliding_axis(AxisSpec spec) {
  if (spec.in == 0) return empty_axis();
  const i128 wide_span = i128{spec.kernel - 1} * spec.dilation + 1;
  if (wide_span + spec.in + spec.pad_begin + spec.pad_end + spec.stride > kMaxPosition) {
    throw InputError("shape, kernel, stride and padding along an axis must add up to at most 2^61");
  }
  const auto span = static_cast<i64>(wide_span);
  if (spec.padding != PaddingMode::given) resolve_same_padding(spec, span);
  const i64 out = count_windows(spec, span);
  if (out < 1) {
    throw InputError(
        "kernel {} spans {} cells, but the axis has {} with its padding; use a smaller kernel or "
        "more padding",
        spec.kernel, span, spec.in + spec.pad_begin + spec.pad_end);
  }
  Axis axis{.in = spec.in,
            .out = out,
            .kernel = spec.kernel,
            .stride = spec.stride,
            .dilation = spec.kernel == 1 ? 1 : spec.dilation,
            .pad_begin = spec.pad_begin,
            .counted_begin = spec.counting == Counting::input ? 0 : -spec.pad_begin};
  const i64 reach = std::max(axis.reach(), spec.in);
  axis.counted_end = std::min(counted_end(spec, reach), reach);
  // A lone window has no stride of its own; one this long leaves no room for a second.
  if (out == 1) axis.stride = spec.in + spec.pad_begin;
  return axis;
}

Axis global_axis(i64 in) { return sliding_axis({.in = in, .kernel = in}); }

Axis adaptive_axis(i64 in, i64 out) {
  if (in == 0) return empty_axis();
  if (in % out == 0) return sliding_axis({.in = in, .kernel = in / out, .stride = in / out});
  // A window starts at most out − gcd outs of a cell after that cell's edge.
  const auto longest = static_cast<i64>((i128{in} + out - std::gcd(in, out) + out - 1) / out);
  return {.in = in, .out = out, .kernel = longest, .counted_end = in, .adaptive = true};
}

}  // namespace pooltune
