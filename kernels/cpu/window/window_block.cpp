#include "kernels/cpu/window/window_block.h"

namespace pooltune::cpu {

double taps_per_window(const WalkedAxis& axis, i64 most) {
  const i64 first = std::max<i64>(axis.out - std::min(most, WindowBlock::kMost), 0) / 2;
  const WindowBlock block(axis, first, std::min(most, axis.out - first));
  return static_cast<double>(block.end(block.count - 1)) / static_cast<double>(block.count);
}

RowBlock Tiling::block(const Geometry& geometry, i64 begin, i64 end) const {
  const Geometry& g = geometry;
  // A tile's rows follow each other, so that the inputs which they share stay in cache.
  const i64 tiles = ceil_div(g.width.out, pixels);
  const i64 row = begin % g.height.out;
  const i64 tile = begin / g.height.out % tiles;
  const i64 plane = begin / g.height.out / tiles;
  const i64 layer = plane % g.depth.out;
  RowBlock block{g.depth.run(layer, layer + 1).taps,
                 WindowBlock(g.height, row, std::min({rows, g.height.out - row, end - begin})),
                 plane / g.depth.out * g.input_slice,
                 (plane * g.height.out + row) * g.output_row,
                 tile * pixels,
                 std::min((tile + 1) * pixels, g.width.out)};
  block.input += (block.layers.first * g.height.in + block.rows.taps[0].first) * g.input_row;
  return block;
}

Reach reach_of(const Axis& axis, i64 begin, i64 end) {
  if (axis.adaptive) {
    const Taps last = axis.taps(end - 1);
    return {axis.taps(begin).first, last.first + last.count};
  }
  return {begin * axis.stride - axis.pad_begin,
          (end - 1) * axis.stride - axis.pad_begin + axis.span()};
}

i64 windows_within(const Axis& axis, i64 capacity) {
  const i64 stride = axis.adaptive ? ceil_div(axis.in, axis.out) : axis.stride;
  return std::clamp<i64>(floor_div(capacity - axis.span(), stride) + 1, 0, axis.out);
}

i64 even_tile(const Geometry& geometry, i64 pixels, i64 threads) {
  const i64 width = geometry.width.out;
  const i64 tiles = ceil_div(width, pixels);
  return ceil_div(width, geometry.output_rows() < threads ? round_up(tiles, threads) : tiles);
}

}  // namespace pooltune::cpu
