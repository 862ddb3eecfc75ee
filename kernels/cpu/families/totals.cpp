// `totals`: for large windows over wide pixels. Each window is read in memory order into a row of
// running totals, where `channels` would cross it once for every few channels.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/totals.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/totals-inl.h"
#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

struct Plan : WindowPlan {
  Pace pace;
  // Whole vectors per pixel. Each is a column of a band, and the last takes the odd channels too.
  i64 vectors;
};

template <class Op>
void sweep(const Plan& plan, const Band& band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  const Op op(plan.arithmetic);
  const Sink<Op> sink = sink_for(op, plan, buffers);
  const auto* input = buffers.as<const typename Op::Element>(Role::input);
  typename Op::State states[kMaxTotals + 1];
  typename Totals<Op>::Carried carried;
  for_each_line(g, band, [&](Line line, i64 /*lines_left*/) POOLTUNE_INLINE {
    for (i64 column = band.column_begin; column < band.column_end;) {
      const i64 x = column / plan.vectors;
      const i64 begin = column % plan.vectors;
      const i64 count = std::min({kMaxTotals, plan.vectors - begin, band.column_end - column});
      const Taps taps = g.width.run(x, x + 1).taps;
      const i64 index = line.number * g.row_weight(taps) + g.first_index(taps);
      const i64 end =
          begin + count == plan.vectors ? ceil_div(g.channels, Op::kLanes) : begin + count;
      Totals<Op> totals(states, carried, g.channels, begin, end, index, g.taps());
      for_each_row(band.window, [&](i64 offset, i64 number) POOLTUNE_INLINE {
        totals.add(
            op,
            {input + line.input + offset + taps.first * g.channels, taps.count,
             g.width.tap_step * g.channels, index + number * g.row_weight(taps), g.index_step()},
            plan.pace);
      });
      totals.finish(op);
      totals.put(sink, Op::factor(band.window.divisor * g.column_divisor(taps)),
                 line.output + x * g.channels);
      column += count;
    }
  });
}

struct Sweeps {
  static constexpr Packing kPacking = Packing::batched;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static Sweep<Plan>* general(const Plan& /*plan*/) {
    return sweep<Op>;
  }
};

// Nothing if there is no loop for the problem, or none that sums accurately in such batches.
std::optional<Arithmetic> arithmetic_for(const WindowProblem& problem, const Geometry& geometry,
                                         i64 batch) {
  const i64 batches = geometry.row_taps() * ceil_div(geometry.width.max_taps(), batch);
  return arithmetic_in<Sweeps>(demands_of(problem, {.chain = batches, .is_batched = true}));
}

Effort effort_of(const Geometry& geometry, i64 lanes) {
  constexpr double kCyclesPerTotal = 2;  // to load and store one, for each row and at the end
  constexpr double kCyclesPerWindow = 40;
  constexpr double kCyclesPerRow = 20;
  const double windows = real(geometry.output_rows() * geometry.width.out);
  const double outputs = windows * vectors_for(geometry.channels, lanes);
  const double rows = real(geometry.row_taps());
  const double loads = outputs * rows * real(geometry.width.max_taps());
  return {.loads = loads * (geometry.channels % lanes == 0 ? kSequentialLoad : kRaggedLoad),
          .merges = loads,
          .stores = outputs,
          .overhead = kCyclesPerTotal * outputs * (rows + 1) +
                      windows * (kCyclesPerWindow + kCyclesPerRow * rows)};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const WalkedAxis& width = geometry.width;
  const std::optional<Arithmetic> arithmetic = arithmetic_for(problem, geometry, kLargestBatch);
  if (!arithmetic || width.max_taps() < 4 || problem.has_empty_window()) return std::nullopt;
  const i64 lanes = lanes_of(*arithmetic);
  const i64 vectors = geometry.channels / lanes;
  if (vectors == 0) return std::nullopt;
  Offer offer;
  offer_pace(offer, problem, vectors, width.max_taps(),
             [&](i64 batch) { return arithmetic_for(problem, geometry, batch).has_value(); });
  return WindowOffer{
      .offer = offer,
      .cycles = effort_of(geometry, lanes).cycles(*arithmetic),
      .work_units = geometry.output_rows() * width.out * ceil_div(vectors, kMostColumns)};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry, settings.at("batch")).value();
  const i64 vectors = geometry.channels / lanes_of(arithmetic);
  return make_sweep_kernel<Sweeps>(
      Plan{{geometry, arithmetic, settings}, pace_of(settings, problem.dtype), vectors}, settings,
      geometry.width.out * vectors);
}

}  // namespace

Family totals_family() { return window_family("totals", {"batch", "unroll"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(totals_family)
}  // namespace pooltune::cpu
#endif
