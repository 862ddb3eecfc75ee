#include "kernels/cpu/window/tap_table.h"

namespace pooltune::cpu {
namespace {

// Going from one stretch to the next costs about as much as two vectors.
constexpr i64 kLeastStretch = 1024;

// One axis's bits and factor of an entry.
TapTable::Entry entry_along(const Geometry& geometry, const WalkedAxis& axis, i64 place) {
  const FlatAxis taps(axis, 1);
  TapTable::Entry entry{0, geometry.column_divisor(axis.run(place, place + 1).taps)};
  int bit = 0;
  for (i64 tap = 1; tap <= taps.before; ++tap)
    entry.inside |= u64{place - tap * taps.tap_pitch >= 0} << bit++;
  for (i64 tap = 1; tap <= taps.after; ++tap)
    entry.inside |= u64{place + tap * taps.tap_pitch < axis.in} << bit++;
  return entry;
}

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

std::vector<TapTable::Entry> TapTable::entries(const Geometry& geometry) const {
  const Geometry& g = geometry;
  const int width_bits = static_cast<int>(FlatAxis(g.width, 1).taps());
  const int row_bits = width_bits + static_cast<int>(FlatAxis(g.height, 1).taps());
  std::vector<Entry> all;
  all.reserve(size());
  // Adds the entries of `count` elements from `place` on, a row at a time.
  const auto add = [&](i64 place, i64 count) {
    for (const i64 end = place + count; place < end;) {
      const i64 row = place % slice_ / g.input_row;
      const Entry y = entry_along(g, g.height, row % g.height.in);
      const Entry z = entry_along(g, g.depth, row / g.height.in);
      i64 pixel = place % g.input_row / g.channels;
      for (i64 channel = place % g.channels; pixel < g.width.in && place < end;
           ++pixel, channel = 0) {
        const Entry x = entry_along(g, g.width, pixel);
        const Entry entry{x.inside | y.inside << width_bits | z.inside << row_bits,
                          g.divisor != 0 ? real(g.divisor) : x.divisor * y.divisor * z.divisor};
        for (; channel < g.channels && place < end; ++channel, ++place) all.push_back(entry);
      }
    }
  };
  if (period_ == slice_) {
    add(0, std::min(size(), slice_));
    while (std::ssize(all) < size()) all.push_back(all[all.size() - slice_]);
  } else {
    // What the table leaves out lies just before its tail.
    add(0, head_ + middle_);
    add(slice_ - tail_, tail_ + lanes_);
  }
  return all;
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
