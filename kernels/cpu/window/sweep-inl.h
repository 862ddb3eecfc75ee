// What the families that sweep bands have in common.

#if defined(POOLTUNE_CPU_WINDOW_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_WINDOW_SWEEP_INL_H
#undef POOLTUNE_CPU_WINDOW_SWEEP_INL_H
#else
#define POOLTUNE_CPU_WINDOW_SWEEP_INL_H
#endif

#include "kernels/cpu/simd/select-inl.h"
#include "kernels/cpu/simd/target.h"
#include "kernels/cpu/window/band_kernel.h"
#include "kernels/cpu/window/prefetcher.h"
#include "kernels/cpu/window/window_family.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

template <class Plan>
using Sweep = void(const Plan&, const Band&, const Buffers&);

template <class Plan>
class SweepKernel : public BandKernel {
 public:
  SweepKernel(Plan plan, Watched<Sweep<Plan>> sweeps, Split split)
      : BandKernel(plan.geometry, split), plan_(std::move(plan)), sweeps_(sweeps) {}

 private:
  void sweep(const Band& band, const Buffers& buffers, bool careful) const override {
    (careful ? sweeps_.careful : sweeps_.fast)(plan_, band, buffers);
  }

  Plan plan_;
  Watched<Sweep<Plan>> sweeps_;
};

// Without a tile to tune, small slices go together, since each band has its cost.
inline i64 untiled_slices(const Geometry& geometry) { return 4096 / geometry.input_slice; }

// Whether a family can bypass the caches, by stores that are all `whole` vectors, or by staging.
inline bool can_bypass(const Geometry& geometry, DType dtype, bool whole) {
  return whole || geometry.output_row * size_of(dtype) <= BandKernel::kStageBytes;
}

template <class Sweeps, class Plan>
std::unique_ptr<Kernel> make_sweep_kernel(Plan plan, const Settings& settings, i64 columns,
                                          bool stores_whole_vectors = false) {
  const auto sweeps = loops_for<Sweeps, Sweep<Plan>>(plan);
  const Geometry& g = plan.geometry;
  const i64 slices =
      std::max<i64>(settings.contains("tile") ? settings.at("tile") / (g.depth.out * g.height.out)
                                              : untiled_slices(g),
                    1);
  const bool bypass = plan.streaming.bypass;
  const BandKernel::Split split{
      settings.at("threads"),
      slices,
      columns,
      sweeps.careful != nullptr,
      bypass,
      bypass && !stores_whole_vectors ? size_of(plan.arithmetic.dtype) : 0,
      plan.arithmetic.reduction == Reduction::argmax ? size_of(plan.arithmetic.index_dtype) : 0};
  plan.streaming.bypass = bypass && stores_whole_vectors;
  return std::make_unique<SweepKernel<Plan>>(std::move(plan), sweeps, split);
}

template <class Op>
HWY_INLINE Sink<Op> sink_for(const Op& op, const WindowPlan& plan, const Buffers& buffers) {
  return {op, plan.arithmetic, buffers[Role::output], buffers[Role::indices],
          plan.streaming.bypass};
}

// Calls `visit(line, lines_left)` for each line of a band; `lines_left` counts those that follow
// it in the same slice.
template <class Visit>
HWY_INLINE void for_each_line(const Geometry& geometry, const Band& band, const Visit& visit) {
  // Copied, because the compiler must assume that a vector store changes any memory.
  const Line step = band.step;
  const i64 lines = band.lines;
  const i64 input_slice = geometry.input_slice;
  const i64 output_slice = geometry.output_slice;
  Line top = band.first;
  for (i64 slices = band.slices; slices > 0; --slices) {
    Line line = top;
    for (i64 left = lines - 1; left >= 0; --left) {
      visit(line, left);
      line = {line.input + step.input, line.output + step.output, line.number + step.number};
    }
    top.input += input_slice;
    top.output += output_slice;
  }
}

// Calls `visit(offset, number)` for each row of a window, in row-major order, with both relative
// to its first row's.
template <class Visit>
HWY_INLINE void for_each_row(const RowWindow& window, const Visit& visit) {
  for (i64 layer = 0; layer < window.layers; ++layer) {
    i64 offset = layer * window.layer_pitch;
    i64 number = layer * window.layer_step;
    for (i64 row = window.rows; row > 0;
         --row, offset += window.row_pitch, number += window.row_step) {
      visit(offset, number);
    }
  }
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
