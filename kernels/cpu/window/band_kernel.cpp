#include "kernels/cpu/window/band_kernel.h"

#include <cassert>

#include "kernels/cpu/nan_watch.h"
#include "kernels/cpu/parallel.h"

namespace pooltune::cpu {
namespace {

// The bands of the first slice's output rows [begin, end).
template <class Visit>
void for_each_band(const Geometry& g, i64 begin, i64 end, const Visit& visit) {
  Band band;
  const WalkedAxis& height = g.height;
  band.window.layer_pitch = g.depth.tap_step * height.in * g.input_row;
  band.window.row_pitch = height.tap_step * g.input_row;
  band.window.row_step = g.counts_taps ? 1 : height.tap_step;
  band.step = {height.window_step * g.input_row, g.output_row,
               g.counts_taps ? 0 : height.window_step};
  for (i64 layer = begin < height.out ? 0 : begin / height.out; begin < end; ++layer) {
    const Taps z = g.depth.run(layer, layer + 1).taps;
    const i64 layer_end = std::min(end, (layer + 1) * height.out);
    for (; begin < layer_end; begin += band.lines) {
      const auto [lines, y] =
          height.run(begin - layer * height.out, layer_end - layer * height.out);
      const i64 first_row = z.first * height.in + y.first;
      const i64 rows_per_layer = height.adaptive ? y.count : height.kernel;
      const bool is_empty = z.count == 0 || y.count == 0;
      band.lines = lines;
      band.first = {first_row * g.input_row, begin * g.output_row,
                    g.counts_taps ? z.skipped * rows_per_layer + y.skipped : first_row};
      band.window.layers = is_empty ? 0 : z.count;
      band.window.rows = is_empty ? 0 : y.count;
      band.window.layer_step = g.counts_taps ? rows_per_layer : g.depth.tap_step * height.in;
      band.window.divisor =
          g.divisor != 0
              ? static_cast<double>(g.divisor)
              : std::max(1.0, static_cast<double>(z.counted) * static_cast<double>(y.counted));
      visit(band);
    }
  }
}

}  // namespace

std::pair<Band, Band> split_band(const Geometry& geometry, const Band& band) {
  const bool by_slices = band.slices > 1;
  const Line step = by_slices ? Line{geometry.input_slice, geometry.output_slice, 0} : band.step;
  Band head = band;
  Band tail = band;
  const i64 kept = --(by_slices ? head.slices : head.lines);
  (by_slices ? tail.slices : tail.lines) = 1;
  tail.first = {band.first.input + kept * step.input, band.first.output + kept * step.output,
                band.first.number + kept * step.number};
  return {head, tail};
}

WindowPlan::WindowPlan(const Geometry& shape, const Arithmetic& lanes, const Settings& settings)
    : geometry(shape), arithmetic(lanes), streaming(settings, lanes.dtype) {}

BandKernel::BandKernel(const Geometry& geometry, Split split) : geometry_(geometry), split_(split) {
  // Whole rows stream best, so columns are shared out only if that is clearly more even.
  const auto busiest_share = [&](i64 units) {
    return static_cast<double>(ceil_div(units, split.threads)) / static_cast<double>(units);
  };
  splits_columns_ = busiest_share(split.columns) * 1.15 < busiest_share(geometry.output_rows());
  // A slice with more rows has enough work in each band.
  constexpr i64 kMostKeptRows = 256;
  if (const i64 rows = geometry.depth.out * geometry.height.out; rows <= kMostKeptRows) {
    for_each_band(geometry, 0, rows, [&](const Band& band) { slice_bands_.push_back(band); });
  }
  // Slices are otherwise taken a few at a time, so that each band finds them in cache.
  if (slice_bands_.size() == 1) split_.slices = geometry.slices;
}

void BandKernel::run(const Buffers& buffers, const Launch& launch) const {
  parallel_for(launch, split_.threads, [&](i64 task) {
    run_watched(split_.can_lose_nan, [&](bool careful) { run_task(buffers, task, careful); });
    if (split_.bypasses) finish_bypassing();
  });
}

void BandKernel::run_task(const Buffers& buffers, i64 task, bool careful) const {
  const Geometry& g = geometry_;
  const auto share = [&](i64 total, bool is_split, i64 index) {
    return is_split ? share_begin(total, split_.threads, task + index) : total * index;
  };
  Band shape{.column_begin = share(split_.columns, splits_columns_, 0),
             .column_end = share(split_.columns, splits_columns_, 1)};
  if (shape.column_begin == shape.column_end) return;
  const i64 per_slice = g.depth.out * g.height.out;
  const bool is_staged = !splits_columns_ && g.output_row * split_.staged_bytes <= kStageBytes;
  const i64 row_bytes = is_staged ? g.output_row * split_.staged_bytes : 0;
  i64 next = share(g.output_rows(), !splits_columns_, 0);
  const i64 end = share(g.output_rows(), !splits_columns_, 1);
  const i64 most = row_bytes > 0 ? kStageBytes / row_bytes : end;
  for (i64 slice = next / per_slice, row = next % per_slice; next < end;) {
    const i64 left = std::min(end - next, most);
    const i64 rows = std::min(per_slice - row, left);
    shape.slices = rows == per_slice ? split_.slices : 1;
    if (shape.slices * rows > left) shape.slices = left / rows;
    if (row_bytes == 0) {
      sweep_rows(shape, slice, row, row + rows, buffers, careful);
    } else {
      alignas(64) std::byte stage[kStageBytes];
      assert(shape.slices * rows * row_bytes <= kStageBytes);
      shape.output_origin = next * g.output_row;
      Buffers staged = buffers;
      staged.set(Role::output, stage);
      staged.set(Role::indices,
                 buffers.as<std::byte>(Role::indices) + shape.output_origin * split_.index_bytes);
      sweep_rows(shape, slice, row, row + rows, staged, careful);
      copy_bypassing(buffers.as<std::byte>(Role::output) + next * row_bytes, stage,
                     shape.slices * rows * row_bytes);
    }
    next += shape.slices * rows;
    row += rows;
    if (row < per_slice) continue;
    slice += shape.slices;
    row = 0;
  }
}

void BandKernel::sweep_rows(const Band& shape, i64 slice, i64 begin, i64 end,
                            const Buffers& buffers, bool careful) const {
  const auto visit = [&](Band band) {
    band.first.input += slice * geometry_.input_slice;
    band.first.output += slice * geometry_.output_slice - shape.output_origin;
    band.output_origin = shape.output_origin;
    band.slices = shape.slices;
    band.column_begin = shape.column_begin;
    band.column_end = shape.column_end;
    assert(band.first.output >= 0 && band.lines > 0 && band.column_begin < band.column_end);
    assert(band.window.rows == 0 || end_of_inputs(geometry_, band) <= geometry_.input_size);
    sweep(band, buffers, careful);
  };
  if (slice_bands_.empty() || end - begin < geometry_.depth.out * geometry_.height.out)
    return for_each_band(geometry_, begin, end, visit);
  for (const Band& band : slice_bands_) visit(band);
}

double band_cycles(const Geometry& geometry, i64 slices) {
  constexpr double kCyclesPerBand = 60;
  const i64 bands = geometry.depth.out * geometry.height.runs();
  return bands == 1 ? 0
                    : kCyclesPerBand * real(bands) *
                          real(ceil_div(geometry.slices, std::max<i64>(slices, 1)));
}

Parameter tile_parameter(const Geometry& geometry) {
  Parameter tile{"tile", {1}};
  // A tile's inputs are passed over more than once, so they should stay in the first-level cache.
  const i64 per_row = geometry.input_slice / (geometry.depth.out * geometry.height.out);
  for (const i64 rows : {4, 16, 64, 256}) {
    if (tile.values.back() < geometry.output_rows() && per_row <= (12 << 10) / rows) {
      tile.values.push_back(rows);
    }
  }
  return tile;
}

}  // namespace pooltune::cpu
