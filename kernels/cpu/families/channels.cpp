// `channels`: a vector holds neighbouring channels of one pixel, and every tap of every window is
// loaded. That is at the floor for windows that do not overlap. It takes any problem with
// more than one channel.
//
//   input row    | pixel 0: c0 … c15 | pixel 1: c0 … c15 | pixel 2 …
//                      tap 0 ──┐           tap 1 ──┐
//   output row                 └──────▶ merge ◀────┘ ──▶ | pixel 0: c0 … c15 |
//
// A row is cut into runs of windows of one shape. Each run is computed as spans of consecutive
// outputs: a span is one pixel or, at stride 1, all pixels of the run.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/channels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

// Up to so many taps, each has a load instruction of its own. A prefetcher that watches
// instructions then sees even strides, and there are no loops to get in the way of later loads.
constexpr int kMostListed = 9;

struct Plan : WindowPlan {
  i64 unroll;
  bool is_listed;
  bool is_flat;
  Lookahead lookahead;
};

// Where a vector of outputs comes from and goes to.
struct Place {
  i64 input;
  i64 output;
  i64 index;  // of its first tap

  HWY_INLINE Place after(i64 count, Place step) const {
    return {input + count * step.input, output + count * step.output, index + count * step.index};
  }
};

// The taps of a window, from its first. They are kept apart from `Windows`, whose other members
// could not stay in registers beside an array.
template <class Op>
struct TapList {
  i64 offsets[kMostListed];
  typename Op::Index indices[kMostListed];
};

// Windows of one shape.
template <class Op, bool kListed>
class Windows {
 public:
  using State = typename Op::State;
  static constexpr i64 kLanes = Op::kLanes;

  HWY_INLINE Windows(const Plan& plan, const RowWindow& rows, const Buffers& buffers,
                     TapList<Op>& list)
      : op_(plan.arithmetic),
        sink_(sink_for(op_, plan, buffers)),
        g_(plan.geometry),
        rows_(rows),
        list_(list),
        input_(buffers.as<const typename Op::Element>(Role::input)),
        tap_pitch_(g_.width.tap_step * g_.channels),
        batch_(accurate_batch(g_.taps())) {}

  HWY_INLINE void use(const Taps& column) {
    if (Op::kAverages && column.counted != counted_) {
      factor_ = Op::factor(rows_.divisor * g_.column_divisor(column));
      counted_ = column.counted;
    }
    if (column.count == taps_) return;
    taps_ = column.count;
    row_weight_ = g_.row_weight(column);
    listed_ = 0;
    if constexpr (kListed) {
      for_each_tap([&](i64 offset, i64 index) POOLTUNE_INLINE {
        assert(listed_ < kMostListed);
        list_.offsets[listed_] = offset;
        list_.indices[listed_++] = static_cast<typename Op::Index>(index);
      });
    }
  }

  // `count` consecutive outputs, of which the last vector overlaps the one before it. If they are
  // fewer than a vector, it may be written whole up to `output_end`.
  template <int kUnroll>
  HWY_INLINE void reduce_span(Place first, i64 count, i64 output_end,
                              Prefetcher& prefetcher) const {
    i64 lane = 0;
    for (; kUnroll > 1 && lane + kUnroll * kLanes <= count; lane += kUnroll * kLanes) {
      prefetcher.advance<kUnroll>(kUnroll);
      reduce<kUnroll, false>(first.after(lane, kNextLane), {kLanes, kLanes, 0}, kUnroll * kLanes);
    }
    for (; lane < count; lane += kLanes) {
      prefetcher.advance<1>();
      const Place place = first.after(std::max<i64>(std::min(lane, count - kLanes), 0), kNextLane);
      reduce<1, !kListed>(place, {}, output_end - place.output);
    }
  }

  // For spans of `count` outputs, which are fewer than `kUnroll` vectors. Takes that many of them
  // at a time, and gives how many are left.
  template <int kUnroll>
  HWY_INLINE i64 reduce_pixels(Place& first, Place next, i64 pixels, i64 count, i64 output_end,
                               Prefetcher& prefetcher) const {
    const i64 last = std::max<i64>(count - kLanes, 0);
    for (; pixels >= kUnroll; pixels -= kUnroll, first = first.after(kUnroll, next)) {
      for (i64 lane = 0; lane < count; lane += kLanes) {
        prefetcher.advance<kUnroll>(kUnroll);
        const Place place = first.after(std::min(lane, last), kNextLane);
        reduce<kUnroll, !kListed>(place, next, output_end - place.output);
      }
    }
    return pixels;
  }

 private:
  static constexpr Place kNextLane{1, 1, 0};

  template <class Visit>
  HWY_INLINE void for_each_tap(const Visit& visit) const {
    for_each_row(rows_, [&](i64 offset, i64 number) POOLTUNE_INLINE {
      i64 index = number * row_weight_;
      for (i64 left = taps_; left > 0; --left, offset += tap_pitch_, index += g_.index_step())
        visit(offset, index);
    });
  }

  // With `kGuarded`, loads mind the end of the tensor.
  template <int kCount, bool kGuarded>
  HWY_INLINE void reduce(Place place, Place step, i64 room) const {
    State states[kCount];
    const auto lifted = [&](i64 offset, i64 index, int i) POOLTUNE_INLINE {
      const i64 from = place.input + offset + i * step.input;
      assert(from >= 0 && (kGuarded || from + kLanes <= g_.input_size));
      return op_.lift(
          kGuarded ? Op::load_within(input_ + from, g_.input_size - from) : Op::load(input_ + from),
          Op::at(index));
    };
    const auto add = [&](i64 offset, i64 index) POOLTUNE_INLINE {
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i) states[i] = op_.merge(states[i], lifted(offset, index, i));
    };
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) states[i] = kListed ? lifted(0, 0, i) : Op::start(Op::at(0));
    if constexpr (kListed) {
      POOLTUNE_UNROLL
      for (int tap = 1; tap < kMostListed; ++tap) {
        if (tap == listed_) break;
        add(list_.offsets[tap], list_.indices[tap]);
      }
    } else if (kDrifts<Op> && HWY_UNLIKELY(batch_ > 1)) {
      BatchedTotals<Op, kCount> totals(op_, states, batch_);
      for_each_tap([&](i64 offset, i64 index) POOLTUNE_INLINE {
        add(offset, index);
        totals.count_term();
      });
      totals.finish();
    } else {
      for_each_tap(add);
    }
    const bool has_taps = kListed || (taps_ > 0 && rows_.rows > 0);
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      sink_.put(add_to_indices<Op>(states[i], Op::at(has_taps ? place.index + i * step.index : -1)),
                factor_, place.output + i * step.output, room - i * step.output);
    }
  }

  Op op_;
  Sink<Op> sink_;
  typename Op::Factor factor_ = Op::factor(1);
  const Geometry& g_;
  RowWindow rows_;
  TapList<Op>& list_;
  const typename Op::Element* input_;
  i64 tap_pitch_;
  i64 batch_;
  i64 taps_ = -1;  // per row
  i64 counted_ = -1;
  i64 row_weight_ = 0;
  int listed_ = 0;
};

template <class Op, int kUnroll, bool kListed>
HWY_NOINLINE void sweep(const Plan& plan, const Band& band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  const i64 channels = g.channels;
  if constexpr (kListed) {
    if (channels < Op::kLanes && end_of_inputs(g, band) + Op::kLanes > g.input_size) {
      // Loads run past a narrow pixel, which the tensor's last rows cannot afford.
      const auto [safe, rest] = split_band(g, band);
      if (safe.lines > 0) sweep<Op, kUnroll, kListed>(plan, safe, buffers);
      return sweep<Op, 4, false>(plan, rest, buffers);
    }
  }
  TapList<Op> list;
  Windows<Op, kListed> windows(plan, band.window, buffers, list);

  const Place next{g.width.window_step * channels, channels, Op::kIndexed ? g.index_advance() : 0};
  const bool is_flat = plan.is_flat;
  Prefetcher prefetcher(plan.lookahead, band, buffers);
  const auto reduce_spans = [&](Place place, Place step, i64 spans, i64 count,
                                i64 output_end) POOLTUNE_INLINE {
    if (kUnroll > 1 && count < kUnroll * Op::kLanes)
      spans = windows.template reduce_pixels<kUnroll>(place, step, spans, count, output_end,
                                                      prefetcher);
    for (; spans > 0; --spans, place = place.after(1, step))
      windows.template reduce_span<kUnroll>(place, count, output_end, prefetcher);
  };
  // Short rows would spend their time on setting up runs, so each place goes through all the slices
  // instead. A store that runs past a narrow pixel needs the other order.
  const bool by_slices =
      band.slices >= 4 && g.width.out < 4 * g.width.runs() && channels >= Op::kLanes;
  const Place next_slice{g.input_slice, g.output_slice, 0};
  Band walked = band;
  if (by_slices) walked.slices = 1;
  for_each_line(g, walked, [&](Line line, i64 /*lines_left*/) POOLTUNE_INLINE {
    const i64 output_end =
        by_slices ? std::numeric_limits<i64>::max() / 2 : line.output + band.column_end * channels;
    prefetcher.aim(line.input + band.column_begin * next.input,
                   line.output + band.column_begin * channels);
    for (i64 x = band.column_begin; x < band.column_end;) {
      auto [pixels, column] = g.width.run(x, band.column_end);
      if (by_slices && !is_flat) pixels = 1;
      windows.use(column);
      const Place place{line.input + column.first * channels, line.output + x * channels,
                        line.number * g.row_weight(column) + g.first_index(column)};
      reduce_spans(place, by_slices ? next_slice : next,
                   by_slices ? band.slices : (is_flat ? 1 : pixels),
                   is_flat ? pixels * channels : channels, output_end);
      x += pixels;
    }
  });
}

struct Sweeps {
  static constexpr Packing kPacking = Packing::pairs;
  static constexpr bool kTakesRare = true;

  template <class Op>
  static Sweep<Plan>* general(const Plan& /*plan*/) {
    return sweep<Op, 1, false>;
  }

  template <class Op>
  static Sweep<Plan>* best(const Plan& plan) {
    if (!plan.is_listed) return sweep<Op, 4, false>;
    return plan.unroll == 4 ? sweep<Op, 4, true> : sweep<Op, 2, true>;
  }
};

Arithmetic arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_in<Sweeps>(demands_of(problem, {.chain = geometry.taps(), .is_batched = true}))
      .value();
}

bool is_listed(const WindowProblem& problem, const Geometry& geometry,
               const Arithmetic& arithmetic) {
  return geometry.taps() <= kMostListed && !problem.has_empty_window() && is_hot(arithmetic);
}

// With stride 1, a run of pixels is one span of outputs, unless their indices differ.
bool is_flat(const WindowProblem& problem, const Geometry& geometry) {
  return !geometry.width.adaptive && geometry.width.window_step == 1 &&
         (problem.indices == IndexKind::none || geometry.counts_taps);
}

// The outputs in the longest span.
i64 span_of(const WindowProblem& problem, const Geometry& geometry) {
  const i64 interior = std::max<i64>(geometry.width.inner_end - geometry.width.inner_begin, 1);
  return geometry.channels * (is_flat(problem, geometry) ? interior : 1);
}

Effort effort_of(const WindowProblem& problem, const Geometry& geometry, i64 lanes, bool listed) {
  constexpr double kCyclesPerSpan = 3;
  constexpr double kCyclesPerRun = 20;
  // For the loops over taps that are not listed.
  constexpr double kCyclesPerRow = 1;
  constexpr double kCyclesPerTap = 1.0 / 3;
  const double rows = real(geometry.output_rows());
  const double runs = real(geometry.width.runs());
  const double spans = is_flat(problem, geometry) ? runs : real(geometry.width.out);
  const double vectors = rows * (vectors_for(span_of(problem, geometry), lanes) +
                                 (spans - 1) * vectors_for(geometry.channels, lanes));
  const double loads = vectors * real(geometry.taps());
  const double loops =
      listed ? 0 : kCyclesPerRow * vectors * real(geometry.row_taps()) + kCyclesPerTap * loads;
  const i64 slices = std::clamp<i64>(untiled_slices(geometry), 1, geometry.slices);
  const double set_up =
      rows * (kCyclesPerSpan * spans +
              kCyclesPerRun * runs / real(geometry.channels < lanes ? 1 : slices));
  return {.loads = loads * (geometry.channels % lanes == 0 ? 1 : kStraddlingLoad),
          .merges = loads,
          .stores = vectors,
          .overhead = loops + set_up + band_cycles(geometry, slices)};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  // One lane would be at work.
  if (span_of(problem, geometry) == 1) return std::nullopt;
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  const i64 lanes = lanes_of(arithmetic);
  Parameter unroll{"unroll", {4}};
  const bool listed = is_listed(problem, geometry, arithmetic);
  if (listed) unroll.values = {2, 4};
  return WindowOffer{{.space = {{unroll}}, .preferred = {{"unroll", 4}}},
                     effort_of(problem, geometry, lanes, listed).cycles(arithmetic),
                     std::max(geometry.output_rows(), geometry.width.out),
                     Prefetches::from_memory,
                     can_bypass(geometry, problem.dtype, geometry.channels % lanes == 0)};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  Plan plan{{geometry, arithmetic, settings},
            settings.at("unroll"),
            is_listed(problem, geometry, arithmetic),
            is_flat(problem, geometry)};
  const i64 lanes = lanes_of(plan.arithmetic);
  plan.lookahead =
      Lookahead(plan, plan.is_flat ? ceil_div(geometry.output_row, lanes)
                                   : geometry.width.out * ceil_div(geometry.channels, lanes));
  return make_sweep_kernel<Sweeps>(plan, settings, geometry.width.out,
                                   geometry.channels % lanes == 0);
}

}  // namespace

Family channels_family() { return window_family("channels", {"unroll"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(channels_family)
}  // namespace pooltune::cpu
#endif
