// `runs`: for one channel and wide windows, such as global pooling channels-first. A vector holds
// neighbouring taps of one window; a vector's worth of windows is then folded together, which costs
// three instructions a window where folding each alone would cost eight.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/runs.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/folder-inl.h"
#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

constexpr i64 kBatchVectors = 256;

// Reduces rows of one length to a State each, reading them in the order in which they lie.
template <class Op>
class RowReader {
 public:
  using State = typename Op::State;
  using Elements = hn::ScalableTag<typename Op::Element>;
  // The taps in one State.
  static constexpr i64 kLanes = kCondenses<Op> ? lanes_of(Elements()) : Op::kLanes;

  HWY_INLINE RowReader(const Op& op, const WindowPlan& plan, const Buffers& buffers, i64 taps)
      : op_(op),
        input_(buffers.as<const typename Op::Element>(Role::input)),
        input_size_(plan.geometry.input_size),
        ahead_(plan.streaming.ahead),
        whole_((taps - 1) / kLanes * kLanes),
        tail_taps_(taps - whole_),
        tail_(hn::FirstN(TailTag(), tail_taps_)) {}

  // `index` is that of the row's first tap. `kVectors` is how many whole vectors come before the
  // last, or −1 for any number.
  template <int kVectors>
  HWY_INLINE State reduce(i64 from, i64 index) const {
    const i64 whole = kVectors < 0 ? whole_ : kVectors * kLanes;
    const auto where = [&](i64 tap) POOLTUNE_INLINE {
      return hn::Add(hn::Iota(typename Op::IndexTag(), 0), Op::at(index + tap));
    };
    const auto vector_at = [&](i64 tap) POOLTUNE_INLINE {
      if constexpr (kCondenses<Op>)
        return State{condensed<Op::kType>(hn::LoadU(Elements(), input_ + from + tap))};
      else
        return op_.lift(Op::load(input_ + from + tap), where(tap));
    };
    const auto prefetch_from = [&](i64 tap, i64 vectors) POOLTUNE_INLINE {
      if (ahead_ == 0) return;
      POOLTUNE_UNROLL
      for (i64 lane = 0; lane < vectors * kLanes; lane += 64 / sizeof(*input_))
        prefetch(input_, from + tap + lane + ahead_);
    };
    State total = tail_at(from + whole, where(whole));
    if constexpr (kVectors >= 0) {
      POOLTUNE_UNROLL
      for (int i = 0; i < kVectors; ++i)
        total = merge_in_any_order(op_, total, vector_at(i * kLanes));
      prefetch_from(0, kVectors + 1);
      return total;
    }
    State front = Op::start(Op::at(index));
    i64 tap = 0;
    // Each batch is summed apart, which keeps long sums accurate.
    while (tap + 4 * kLanes <= whole) {
      State batch = Op::start(Op::at(index));
      for (const i64 last = std::min(tap + kBatchVectors * kLanes, whole) - 4 * kLanes; tap <= last;
           tap += 4 * kLanes) {
        batch = op_.merge(
            batch, op_.merge(op_.merge(vector_at(tap), vector_at(tap + kLanes)),
                             op_.merge(vector_at(tap + 2 * kLanes), vector_at(tap + 3 * kLanes))));
        prefetch_from(tap, 4);
      }
      front = op_.merge(front, batch);
    }
    for (; tap < whole; tap += kLanes) {
      front = op_.merge(front, vector_at(tap));
      prefetch_from(tap, 1);
    }
    prefetch_from(tap, 1);
    return op_.merge(front, total);
  }

 private:
  using TailTag = std::conditional_t<kCondenses<Op>, Elements, typename Op::Tag>;

  HWY_INLINE State tail_at(i64 from, typename Op::Indices where) const {
    if constexpr (kCondenses<Op>) {
      return {condensed<Op::kType>(hn::IfThenElseZero(
          tail_, load_tail(Elements(), input_ + from, tail_taps_, input_size_ - from)))};
    } else {
      return keep<Op>(tail_,
                      op_.lift(Op::from_memory(load_tail(typename Op::MemoryTag(), input_ + from,
                                                         tail_taps_, input_size_ - from)),
                               where));
    }
  }

  Op op_;
  const typename Op::Element* input_;
  i64 input_size_;
  i64 ahead_;
  i64 whole_;
  i64 tail_taps_;
  hn::Mask<TailTag> tail_;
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
  double divisor;
};

// A function of its own, so that its few variables get the registers.
template <class Op, int kVectors>
HWY_NOINLINE void reduce_series(const WindowPlan& plan, const Buffers& buffers,
                                const RowWindow& window, const Series& series, Folder<Op>& folder) {
  const Op op(plan.arithmetic);
  const RowReader<Op> reader(op, plan, buffers, series.taps);
  const i64 input_step = series.input_step;
  const i64 index_step = series.index_step;
  i64 from = series.input - input_step;
  i64 index = series.index - index_step;
  if (kIsHot<Op> && !Op::kIndexed && window.layers * window.rows == 1) {
    return folder.add_many(series.windows, Op::factor(series.divisor), [&]() POOLTUNE_INLINE {
      return reader.template reduce<kVectors>(from += input_step, index += index_step);
    });
  }
  const RowWindow rows = window;
  const i64 row_weight = series.row_weight;
  folder.add(series.windows, Op::factor(series.divisor), [&]() POOLTUNE_INLINE {
    from += input_step;
    index += index_step;
    auto total = Op::start(Op::at(index));
    for_each_row(rows, [&](i64 offset, i64 number) POOLTUNE_INLINE {
      total = op.merge(
          total, reader.template reduce<kVectors>(from + offset, index + number * row_weight));
    });
    return total;
  });
}

// The loops over a short row would cost more than its loads.
template <class Op>
auto reducer_for(i64 taps) {
  if constexpr (kIsHot<Op> && !Op::kIndexed) {
    constexpr std::array kShort{reduce_series<Op, 0>, reduce_series<Op, 1>, reduce_series<Op, 2>,
                                reduce_series<Op, 3>};
    const i64 vectors = (taps - 1) / RowReader<Op>::kLanes;
    if (vectors < std::ssize(kShort)) return kShort[vectors];
  }
  return &reduce_series<Op, -1>;
}

template <class Op>
void sweep(const WindowPlan& plan, const Band& whole_band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  const Op op(plan.arithmetic);
  Folder<Op> folder(op, sink_for(op, plan, buffers));
  // With one output per slice, a series goes across the slices.
  const bool across_slices = g.output_slice == 1;
  Band band = whole_band;
  if (across_slices) band.slices = 1;
  for_each_line(g, band, [&](Line line, i64 /*lines_left*/) POOLTUNE_INLINE {
    folder.move_to(line.output + band.column_begin);
    for (i64 x = band.column_begin; x < band.column_end;) {
      const auto [windows, column] = g.width.run(x, band.column_end);
      const i64 row_weight = g.row_weight(column);
      const Series series{across_slices ? whole_band.slices : windows,
                          line.input + column.first,
                          across_slices ? g.input_slice : g.width.window_step,
                          line.number * row_weight + g.first_index(column),
                          across_slices ? 0 : g.index_advance(),
                          column.count,
                          row_weight,
                          band.window.divisor * g.column_divisor(column)};
      reducer_for<Op>(column.count)(plan, buffers, band.window, series, folder);
      x += windows;
    }
  });
  folder.flush();
}

struct Sweeps {
  static constexpr Packing kPacking = Packing::words;
  static constexpr bool kTakesRare = true;

  template <class Op>
  static Sweep<WindowPlan>* general(const WindowPlan& /*plan*/) {
    return sweep<Op>;
  }
};

std::optional<Arithmetic> arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  constexpr i64 kTailAndFolding = 8;
  const i64 vectors =
      ceil_div(geometry.width.max_taps(), kVectorBytes / std::max<i64>(size_of(problem.dtype), 4));
  const i64 row_chain =
      std::min(vectors, kBatchVectors) / 4 + vectors / kBatchVectors + kTailAndFolding;
  return arithmetic_in<Sweeps>(demands_of(problem, {.chain = geometry.row_taps() + row_chain}));
}

Effort effort_of(const WindowProblem& problem, const Geometry& geometry,
                 const Arithmetic& arithmetic) {
  constexpr double kFoldingMerges = 2;  // a window
  constexpr double kCyclesPerWindow = 1.5;
  constexpr double kCyclesPerSeries = 40;
  const WalkedAxis& width = geometry.width;
  const bool condenses = arithmetic.reduction == Reduction::sum && size_of(problem.dtype) <= 2 &&
                         problem.dtype != DType::f16;
  const i64 lanes = lanes_of(arithmetic);
  const double rows = real(geometry.output_rows());
  const double windows = rows * real(width.out);
  const double window_rows = windows * real(geometry.row_taps());
  const double loads =
      window_rows *
      vectors_for(width.max_taps(), condenses ? kVectorBytes / size_of(problem.dtype) : lanes);
  const double series = geometry.output_slice == 1 ? 1 : rows * real(width.runs());
  return {.loads = kUnalignedLoad * loads,
          .merges = loads + kFoldingMerges * windows,
          .stores = windows / real(lanes),
          .overhead = kCyclesPerWindow * windows + window_rows + kCyclesPerSeries * series +
                      band_cycles(geometry, untiled_slices(geometry))};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const WalkedAxis& width = geometry.width;
  if (geometry.channels > 1 || width.dilation > 1 || width.max_taps() < 4 ||
      problem.has_empty_window()) {
    return std::nullopt;
  }
  const std::optional<Arithmetic> arithmetic = arithmetic_for(problem, geometry);
  if (!arithmetic) return std::nullopt;
  return WindowOffer{{},
                     effort_of(problem, geometry, *arithmetic).cycles(*arithmetic),
                     std::max(geometry.output_rows(), width.out),
                     Prefetches::always};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  return make_sweep_kernel<Sweeps>(
      WindowPlan{geometry, arithmetic_for(problem, geometry).value(), settings}, settings,
      geometry.width.out);
}

}  // namespace

Family runs_family() { return window_family("runs", {}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(runs_family)
}  // namespace pooltune::cpu
#endif
