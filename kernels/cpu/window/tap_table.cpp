#include "kernels/cpu/window/tap_table.h"

namespace pooltune::cpu {
namespace {

// Going from one stretch to the next costs about as much as two vectors.
constexpr i64 kLeastStretch = 1024;

}  // namespace

TapTable::TapTable(const Geometry& geometry, i64 lanes)
    : lanes_(lanes),
      slice_(geometry.input_slice),
      period_(slice_),
      middle_(round_up(kLeastStretch, slice_)) {
  const Geometry& g = geometry;
  const WalkedAxis& outermost = g.depth.in > 1 ? g.depth : (g.height.in > 1 ? g.height : g.width);
  const i64 step = slice_ / outermost.in;
  const i64 middle = round_up(kLeastStretch + lanes, step) + step;
  if ((outermost.inner_end - outermost.inner_begin) * step <= middle) return;
  period_ = step;
  head_ = outermost.inner_begin * step;
  middle_ = middle;
  tail_ = slice_ - outermost.inner_end * step;
}

TapTable::Entry TapTable::entry(const Geometry& geometry, i64 number) const {
  const Geometry& g = geometry;
  // What the table leaves out lies just before its tail.
  if (period_ != slice_ && number >= head_ + middle_) number += slice_ - head_ - middle_ - tail_;
  i64 place = number % slice_ / g.channels;
  Entry entry{0, 1};
  int bit = 0;
  for (const WalkedAxis* axis : {&g.width, &g.height, &g.depth}) {
    const FlatAxis taps(*axis, 1);
    const i64 own = place % axis->in;
    for (i64 tap = 1; tap <= taps.before; ++tap)
      entry.inside |= u64{own - tap * taps.tap_pitch >= 0} << bit++;
    for (i64 tap = 1; tap <= taps.after; ++tap)
      entry.inside |= u64{own + tap * taps.tap_pitch < axis->in} << bit++;
    entry.divisor *= g.column_divisor(axis->run(own, own + 1).taps);
    place /= axis->in;
  }
  if (g.divisor != 0) entry.divisor = static_cast<double>(g.divisor);
  return entry;
}

TapTable::Stretch TapTable::stretch_at(i64 position) const {
  const i64 place = position - floor_div(position, slice_) * slice_;
  if (period_ == slice_) return {place, middle_ - place};
  const i64 left_out = slice_ - head_ - middle_ - tail_;
  if (place >= head_ + left_out) return {place - left_out, slice_ - place};
  const i64 first = place < head_ ? place : head_ + (place - head_) % period_;
  return {first, std::min(head_ + middle_ - first, slice_ - tail_ - place) - lanes_ + 1};
}

}  // namespace pooltune::cpu
