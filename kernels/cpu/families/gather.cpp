// `gather`: a vector holds neighbouring outputs, and each lane fetches its own taps. It is slow,
// and is here for what no other family takes: one channel with a stride, where taps lie far apart,
// windows are empty, or the arithmetic is rare.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/gather.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

// Where along the width each of a vector's outputs has its window.
template <class Op>
struct LaneWindows {
  LaneWindows(const Geometry& g, i64 first_output, i64 outputs) {
    for (i64 lane = 0; lane < Op::kLanes; ++lane) {
      const i64 output = first_output + std::min(lane, outputs - 1);
      const Taps column = g.width.taps(output / g.channels);
      first[lane] = column.first * g.channels + output % g.channels;
      last[lane] = first[lane] + std::max<i64>(column.count - 1, 0) * g.width.tap_step * g.channels;
      taps[lane] = static_cast<typename Op::Index>(Op::kSelects ? std::min<i64>(column.count, 1)
                                                                : column.count);
      first_index[lane] = static_cast<typename Op::Index>(g.first_index(column));
      row_weight[lane] = g.row_weight(column);
      factor[lane] = hn::GetLane(Op::factor(g.column_divisor(column)));
      most_taps = std::max(most_taps, column.count);
    }
  }

  HWY_INLINE typename Op::Indices indices_in_row(i64 number) const {
    HWY_ALIGN typename Op::Index indices[Op::kLanes] = {};
    for (i64 lane = 0; Op::kIndexed && lane < Op::kLanes; ++lane) {
      indices[lane] = taps[lane] > 0 ? number * row_weight[lane] + first_index[lane] : -1;
    }
    return hn::Load(typename Op::IndexTag(), indices);
  }

  HWY_ALIGN typename Op::Index taps[Op::kLanes];
  HWY_ALIGN typename Op::Lane factor[Op::kLanes];
  typename Op::Index first_index[Op::kLanes];
  i64 row_weight[Op::kLanes];
  i64 first[Op::kLanes];
  i64 last[Op::kLanes];
  i64 most_taps = 0;
};

template <class Op>
HWY_INLINE void add_row(const Op& op, typename Op::State& state, BatchedTotals<Op, 1>& totals,
                        const Geometry& g, const LaneWindows<Op>& windows,
                        const typename Op::Element* row, i64 number) {
  const auto taps = hn::Load(typename Op::IndexTag(), windows.taps);
  const auto indices = windows.indices_in_row(number);
  for (i64 tap = 0; tap < windows.most_taps; ++tap) {
    const i64 offset = tap * g.width.tap_step * g.channels;
    typename Op::Element values[Op::kLanes];
    for (i64 lane = 0; lane < Op::kLanes; ++lane) {
      values[lane] = row[std::min(windows.first[lane] + offset, windows.last[lane])];
    }
    auto next = op.lift(Op::load(values), hn::Add(indices, Op::at(tap * g.index_step())));
    // A short window repeats its last tap, which only a maximum can bear.
    const auto needed = hn::Gt(taps, Op::at(Op::kSelects ? 0 : tap));
    state = op.merge(state, keep<Op>(hn::RebindMask(typename Op::Tag(), needed), next));
    if constexpr (kDrifts<Op>) totals.count_term();
  }
}

template <class Op>
void sweep(const WindowPlan& plan, const Band& band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  const typename Op::Tag tag;
  const Op op(plan.arithmetic);
  const Sink<Op> sink = sink_for(op, plan, buffers);
  const auto* input = buffers.as<const typename Op::Element>(Role::input);
  for (i64 column = band.column_begin; column < band.column_end; ++column) {
    const i64 first = column * Op::kLanes;
    const i64 outputs = std::min(Op::kLanes, g.output_row - first);
    const LaneWindows<Op> windows(g, first, outputs);
    const auto factor = hn::Mul(hn::Load(tag, windows.factor), Op::factor(band.window.divisor));
    for_each_line(g, band, [&](Line line, i64 /*lines_left*/) POOLTUNE_INLINE {
      typename Op::State state[] = {
          Op::start(band.window.rows > 0 ? windows.indices_in_row(line.number) : Op::at(-1))};
      BatchedTotals<Op, 1> totals(op, state, accurate_batch(g.taps()));
      for_each_row(band.window, [&](i64 offset, i64 number) POOLTUNE_INLINE {
        add_row(op, state[0], totals, g, windows, input + line.input + offset,
                line.number + number);
      });
      if constexpr (kDrifts<Op>) totals.finish();
      sink.put(state[0], factor, line.output + first, outputs);
    });
  }
}

struct Sweeps {
  static constexpr Packing kPacking = Packing::none;
  static constexpr bool kTakesRare = true;

  template <class Op>
  static Sweep<WindowPlan>* general(const WindowPlan& /*plan*/) {
    return sweep<Op>;
  }
};

Arithmetic arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_in<Sweeps>(demands_of(problem, {.chain = geometry.taps(), .is_batched = true}))
      .value();
}

Effort effort_of(const Geometry& geometry, i64 lanes) {
  // For each lane.
  constexpr double kCyclesPerTap = 1;
  constexpr double kCyclesPerOutput = 5;
  const double vectors = real(geometry.output_rows()) * vectors_for(geometry.output_row, lanes);
  const double loads = vectors * real(geometry.taps());
  return {.loads = loads,
          .merges = loads,
          .stores = vectors,
          .overhead = real(lanes) * (kCyclesPerTap * loads + kCyclesPerOutput * vectors) +
                      band_cycles(geometry, 1)};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  const i64 lanes = lanes_of(arithmetic);
  if (geometry.channels > std::max<i64>(lanes / 4, 1)) return std::nullopt;
  return WindowOffer{{.space = {{tile_parameter(geometry)}}, .preferred = {{"tile", 256}}},
                     effort_of(geometry, lanes).cycles(arithmetic),
                     std::max(geometry.output_rows(), ceil_div(geometry.output_row, lanes)),
                     Prefetches::never};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const WindowPlan plan{geometry, arithmetic_for(problem, geometry), settings};
  return make_sweep_kernel<Sweeps>(plan, settings,
                                   ceil_div(geometry.output_row, lanes_of(plan.arithmetic)));
}

}  // namespace

Family gather_family() { return window_family("gather", {"tile"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(gather_family)
}  // namespace pooltune::cpu
#endif
