// `runs`: for one channel and wide windows, such as global pooling channels-first. A vector holds
// neighbouring taps of one window; a vector's worth of windows is then folded together, which costs
// three instructions a window where folding each alone would cost eight.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/runs.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

struct Plan : WindowPlan {
  i64 unroll;
};

// Collects the States of consecutive outputs, and stores their totals a vector at a time.
template <class Op>
class Folder {
 public:
  Folder(const Op& op, const Sink<Op>& sink) : op_(op), sink_(sink) {
    std::fill_n(factors_, Op::kLanes, 1);
  }

  HWY_INLINE void move_to(i64 output) {
    if (output == output_ + count_) return;
    flush();
    output_ = output;
  }

  // Makes sure that `count` more fit.
  HWY_INLINE void reserve(i64 count) {
    if (count_ + count > Op::kLanes) flush();
  }

  HWY_INLINE void add(typename Op::State state, typename Op::Lane factor) {
    if constexpr (Op::kAverages) factors_[count_] = factor;
    states_[count_++] = state;
  }

  // A whole vector of States at once, straight from the registers.
  HWY_INLINE void add_all(const typename Op::State* states, typename Op::Lane factor) {
    sink_.put(fold<Op::kLanes>(states), hn::Set(typename Op::Tag(), factor), output_);
    output_ += Op::kLanes;
  }

  HWY_NOINLINE void flush() {
    if (count_ == 0) return;
    for (i64 i = count_; i < Op::kLanes; ++i) states_[i] = neutral<Op>();
    sink_.put(fold<Op::kLanes>(states_), hn::Load(typename Op::Tag(), factors_), output_, count_);
    output_ += std::exchange(count_, 0);
  }

 private:
  // Gives each of `kCount` States an equal part of the lanes.
  template <i64 kCount>
  HWY_INLINE typename Op::State fold(const typename Op::State* states) const {
    if constexpr (kCount == 1) {
      return *states;
    } else {
      const auto low = fold<kCount / 2>(states);
      const auto high = fold<kCount / 2>(states + kCount / 2);
      typename Op::State even;
      typename Op::State odd;
      POOLTUNE_UNROLL
      for (int i = 0; i < Op::kParts; ++i) {
        even.part[i] = hn::ConcatEven(typename Op::Tag(), high.part[i], low.part[i]);
        odd.part[i] = hn::ConcatOdd(typename Op::Tag(), high.part[i], low.part[i]);
      }
      return merge_in_any_order(op_, even, odd);
    }
  }

  typename Op::State states_[Op::kLanes];
  HWY_ALIGN typename Op::Lane factors_[Op::kLanes];
  Op op_;
  Sink<Op> sink_;
  i64 output_ = 0;
  i64 count_ = 0;
};

// Windows of one shape at even distances, whose outputs are consecutive.
struct Series {
  i64 windows;
  i64 input;
  i64 input_step;
  i64 index;  // of the first window's first tap
  i64 index_step;
  i64 taps;  // per row
  i64 row_weight;
  i64 ahead;
};

template <class Op, int kCount>
HWY_INLINE void reduce_windows(const Op& op, const RowWindow& rows, const Series& series,
                               const typename Op::Element* input, i64 input_size,
                               typename Op::State (&states)[kCount]) {
  const auto lane_numbers = hn::Iota(typename Op::IndexTag(), 0);
  const i64 whole = series.taps / Op::kLanes * Op::kLanes;
  const auto tail = hn::FirstN(typename Op::Tag(), series.taps - whole);
  // Lanes that meet only −inf, or no tap at all, name the first tap, which is then as good.
  POOLTUNE_UNROLL
  for (auto& state : states) state = Op::start(Op::at(series.index));
  for_each_row(rows, [&](i64 offset, i64 number) POOLTUNE_INLINE {
    auto where = hn::Add(lane_numbers, Op::at(series.index + number * series.row_weight));
    const auto add = [&](i64 from, const auto& state_at) POOLTUNE_INLINE {
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i)
        states[i] = op.merge(states[i], state_at(from + i * series.input_step));
      if (series.ahead == 0) return;
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i) prefetch(input, from + i * series.input_step + series.ahead);
    };
    i64 tap = series.input + offset;
    for (const i64 end = tap + whole; tap < end;
         tap += Op::kLanes, where = hn::Add(where, Op::at(Op::kLanes))) {
      add(tap, [&](i64 from) POOLTUNE_INLINE { return op.lift(Op::load(input + from), where); });
    }
    if (whole == series.taps) return;
    add(tap, [&](i64 from) POOLTUNE_INLINE {
      return keep<Op>(tail, op.lift(kCount > 1 ? Op::load(input + from)
                                               : Op::load_within(input + from, input_size - from),
                                    where));
    });
  });
}

// Takes windows from the series, `kCount` at a time, while it has that many.
template <class Op, int kCount>
HWY_INLINE void reduce_series(const Op& op, const RowWindow& rows, Series& series,
                              const typename Op::Element* input, i64 input_size,
                              typename Op::Lane factor, Folder<Op>& folder) {
  // Only a lone window minds the end of the tensor.
  const i64 overrun = (rows.layers - 1) * rows.layer_pitch + (rows.rows - 1) * rows.row_pitch +
                      round_up(series.taps, Op::kLanes);
  for (; series.windows >= kCount; series.windows -= kCount) {
    if (kCount > 1 && series.input + (kCount - 1) * series.input_step + overrun > input_size)
      return;
    folder.reserve(kCount);
    typename Op::State states[kCount];
    reduce_windows(op, rows, series, input, input_size, states);
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      states[i] = add_to_indices<Op>(states[i], Op::at(i * series.index_step));
      if constexpr (kCount < Op::kLanes) folder.add(states[i], factor);
    }
    if constexpr (kCount == Op::kLanes) folder.add_all(states, factor);
    series.input += kCount * series.input_step;
    series.index += kCount * series.index_step;
  }
}

template <class Op, int kUnroll>
void sweep(const Plan& plan, const Band& whole_band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  const Op op(plan.arithmetic);
  Folder<Op> folder(op, sink_for(op, plan, buffers));
  const auto* input = static_cast<const typename Op::Element*>(buffers.input);
  const RowWindow rows = whole_band.window;
  // With one output per slice, the series runs across the slices.
  const bool across_slices = g.output_slice == 1;
  Band band = whole_band;
  if (across_slices) band.slices = 1;
  for_each_line(g, band, [&](Line line, i64 /*lines_left*/) POOLTUNE_INLINE {
    folder.move_to(line.output + band.column_begin);
    for (i64 x = band.column_begin; x < band.column_end;) {
      const auto [windows, column] = g.width.run(x, band.column_end);
      const i64 row_weight = g.row_weight(column);
      Series series{windows,
                    line.input + column.first,
                    g.width.window_step,
                    line.number * row_weight + g.first_index(column),
                    g.index_advance(),
                    column.count,
                    row_weight,
                    plan.streaming.ahead};
      if (across_slices) {
        series.windows = whole_band.slices;
        series.input_step = g.input_slice;
        series.index_step = 0;
      }
      const auto factor = Op::factor(rows.divisor * g.column_divisor(column));
      if constexpr (kUnroll > 4)
        reduce_series<Op, kUnroll>(op, rows, series, input, g.input_size, factor, folder);
      if constexpr (kUnroll > 1)
        reduce_series<Op, 4>(op, rows, series, input, g.input_size, factor, folder);
      reduce_series<Op, 1>(op, rows, series, input, g.input_size, factor, folder);
      x += windows;
    }
  });
  folder.flush();
}

struct Sweeps {
  static constexpr bool kTakesBytes = false;
  static constexpr bool kTakesRare = true;

  template <class Op>
  static Sweep<Plan>* general() {
    return sweep<Op, 1>;
  }

  template <class Op>
  static Sweep<Plan>* best(const Plan& plan) {
    if constexpr (!Op::kIndexed) {
      if (plan.unroll == Op::kLanes) return sweep<Op, Op::kLanes>;
    }
    return plan.unroll == 4 ? sweep<Op, 4> : sweep<Op, 1>;
  }
};

Arithmetic arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  const i64 vectors_per_row = ceil_div(geometry.width.max_taps(), kVectorBytes / 4);
  return arithmetic_of(problem, {.chain = geometry.row_taps() * vectors_per_row});
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  const WalkedAxis& width = geometry.width;
  if (geometry.channels > 1 || width.dilation > 1 || width.max_taps() < 4 ||
      problem.has_empty_window()) {
    return std::nullopt;
  }
  Parameter unroll{"unroll", {1}};
  if (is_hot(arithmetic)) unroll.values.push_back(4);
  // Short windows spend most of their time being folded, which a whole vector of them does best.
  const bool is_short = geometry.taps() <= 16 * lanes_of(arithmetic);
  if (is_hot(arithmetic) && is_short && problem.indices == IndexKind::none &&
      lanes_of(arithmetic) > 4) {
    unroll.values.push_back(lanes_of(arithmetic));
  }
  // The further windows are apart, the less a family that shares work between them can gain.
  const bool is_sparse = 2 * width.in / width.out >= lanes_of(arithmetic) || width.out == 1;
  return WindowOffer{{.space = {{unroll, tile_parameter(geometry)}},
                      .preferred = {{"unroll", 16}, {"tile", 256}},
                      .fitness = is_sparse ? 70 : 20},
                     std::max(geometry.output_rows(), width.out)};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  Plan plan{{geometry, arithmetic_for(problem, geometry), settings}, settings.at("unroll")};
  // Across slices, each round takes several of them.
  if (geometry.output_slice == 1)
    plan.streaming = Streaming(settings, problem.dtype, plan.unroll * geometry.input_slice);
  return make_sweep_kernel<Sweeps>(plan, settings, geometry.width.out);
}

}  // namespace

Family runs_family() { return window_family("runs", {"tile", "unroll"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(runs_family)
}  // namespace pooltune::cpu
#endif
