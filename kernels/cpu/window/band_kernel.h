#pragma once

#include <vector>

#include "kernels/cpu/arithmetic.h"
#include "kernels/cpu/streaming.h"
#include "kernels/cpu/window/geometry.h"
#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// The input rows under one output row: `layers` × `rows` of them, possibly none.
struct RowWindow {
  i64 layers = 0;
  i64 rows = 0;
  i64 layer_pitch = 0;
  i64 row_pitch = 0;
  // Their numbers, from which indices are made, rise by these.
  i64 layer_step = 0;
  i64 row_step = 0;
  double divisor = 1;  // their share of an average's divisor
};

// One output row, and the first of the input rows under it. Offsets are in elements.
struct Line {
  i64 input = 0;
  i64 output = 0;
  i64 number = 0;  // of that input row
};

// Output rows whose windows have the same shape: `lines` consecutive ones in each of `slices`
// consecutive slices. Working these out once keeps borders out of the families' inner loops.
struct Band {
  RowWindow window;
  Line first;
  Line step;  // from one line to the next
  i64 lines = 1;
  i64 slices = 1;
  // The part of each row to compute, in units of the family's choice.
  i64 column_begin = 0;
  i64 column_end = 0;
  // Where in the whole output the buffers' own begins. It is above 0 while the output is staged.
  i64 output_origin = 0;
};

// One past the last input row that a band reads, in elements.
inline i64 end_of_inputs(const Geometry& geometry, const Band& band) {
  return band.first.input + (band.slices - 1) * geometry.input_slice +
         (band.lines - 1) * band.step.input + (band.window.layers - 1) * band.window.layer_pitch +
         (band.window.rows - 1) * band.window.row_pitch + geometry.input_row;
}

// Cuts off a band's last slice, or the last line if it has only one.
std::pair<Band, Band> split_band(const Geometry& geometry, const Band& band);

// What every window family's plan starts with.
struct WindowPlan {
  WindowPlan(const Geometry& shape, const Arithmetic& lanes, const Settings& settings);

  Geometry geometry;
  Arithmetic arithmetic;
  Streaming streaming;
};

// Shares the output among threads, and cuts each share into bands for a family to sweep.
class BandKernel : public Kernel {
 public:
  struct Split {
    i64 threads = 1;
    i64 slices = 1;   // per band
    i64 columns = 1;  // per row
    bool can_lose_nan = false;
    bool bypasses = false;
    // The size of an element if the output is gathered in a buffer, and goes past the caches from
    // there; else 0. That is for families whose own stores are not whole, aligned vectors.
    i64 staged_bytes = 0;
    i64 index_bytes = 0;  // of an index, if there are any
  };

  static constexpr i64 kStageBytes = 8 << 10;

  BandKernel(const Geometry& geometry, Split split);

  void run(const Buffers& buffers, const Launch& launch) const final;

 private:
  virtual void sweep(const Band& band, const Buffers& buffers, bool careful) const = 0;

  void run_task(const Buffers& buffers, i64 task, bool careful) const;
  // Output rows [begin, end) of `slices` consecutive slices.
  void sweep_rows(const Band& shape, i64 slice, i64 begin, i64 end, const Buffers& buffers,
                  bool careful) const;

  Geometry geometry_;
  Split split_;
  bool splits_columns_;
  std::vector<Band> slice_bands_;  // of the first slice, unless they are too many
};

// What it costs to cut a problem into bands, with so many `slices` in each.
double band_cycles(const Geometry& geometry, i64 slices);

// The "tile" parameter: about how many output rows a band has, be they of one slice or of several.
Parameter tile_parameter(const Geometry& geometry);

}  // namespace pooltune::cpu
