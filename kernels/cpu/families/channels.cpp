// `channels`: a vector holds neighbouring channels of one pixel, and every tap of every window is
// loaded. That is at the floor for windows that do not overlap. It takes any problem with
// more than one channel.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/channels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

struct Plan : WindowPlan {
  i64 unroll;
};

// The windows of one run of one line.
template <class Op>
struct Windows {
  const Op& op;
  const Sink<Op>& sink;
  const RowWindow& rows;
  const typename Op::Element* input;
  i64 input_size;
  i64 taps;
  i64 tap_pitch;
  i64 row_weight;
  i64 index_step;
  typename Op::Factor factor;
  i64 ahead;

  // Where a vector of outputs comes from and goes to.
  struct Place {
    i64 input;
    i64 output;
    i64 index;  // of its first tap
  };

  // Reduces `kCount` vectors, each `step` after the one before. With `kPartial`, a pixel is
  // narrower than a vector, so loads and stores must mind the ends of their tensors.
  template <int kCount, bool kPartial>
  HWY_INLINE void reduce(Place first, Place step, i64 output_end) const {
    typename Op::State states[kCount];
    POOLTUNE_UNROLL
    for (auto& state : states) state = Op::start(Op::at(taps > 0 ? first.index : -1));
    for_each_row(rows, [&](i64 offset, i64 number) POOLTUNE_INLINE {
      i64 tap = first.input + offset;
      i64 index = first.index + number * row_weight;
      for (i64 left = taps; left > 0; --left, tap += tap_pitch, index += index_step) {
        POOLTUNE_UNROLL
        for (int i = 0; i < kCount; ++i) {
          const i64 from = tap + i * step.input;
          const auto values =
              kPartial ? Op::load_within(input + from, input_size - from) : Op::load(input + from);
          states[i] = op.merge(states[i], op.lift(values, Op::at(index)));
        }
        if (ahead == 0) continue;
        POOLTUNE_UNROLL
        for (int i = 0; i < kCount; ++i) prefetch(input, tap + i * step.input + ahead);
      }
    });
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const i64 to = first.output + i * step.output;
      sink.put(add_to_indices<Op>(states[i], Op::at(taps > 0 ? i * step.index : 0)), factor, to,
               kPartial ? output_end - to : Op::kLanes);
    }
  }

  // Unrolls over channels where a pixel has enough of them, and else over pixels.
  template <int kUnroll>
  HWY_INLINE void reduce_run(Place place, Place next, i64 pixels, i64 channels,
                             i64 output_end) const {
    constexpr i64 kLanes = Op::kLanes;
    const auto at = [&](i64 channel) POOLTUNE_INLINE {
      return Place{place.input + channel, place.output + channel, place.index};
    };
    const auto advance = [&](i64 count) POOLTUNE_INLINE {
      place = {place.input + count * next.input, place.output + count * next.output,
               place.index + count * next.index};
      pixels -= count;
    };
    if (channels < kLanes) {
      for (; kUnroll > 1 && pixels >= kUnroll; advance(kUnroll))
        reduce<kUnroll, true>(place, next, output_end);
      for (; pixels > 0; advance(1)) reduce<1, true>(place, next, output_end);
      return;
    }
    // The last vector of a pixel overlaps the one before it, so it needs no mask.
    const i64 last = channels - kLanes;
    if (kUnroll > 1 && channels < kUnroll * kLanes) {
      for (; pixels >= kUnroll; advance(kUnroll)) {
        for (i64 c = 0; c < channels; c += kLanes)
          reduce<kUnroll, false>(at(std::min(c, last)), next, 0);
      }
    }
    for (; pixels > 0; advance(1)) {
      i64 c = 0;
      for (; kUnroll > 1 && c + kUnroll * kLanes <= channels; c += kUnroll * kLanes) {
        reduce<kUnroll, false>(at(c), {kLanes, kLanes, 0}, 0);
      }
      for (; c < channels; c += kLanes) reduce<1, false>(at(std::min(c, last)), {}, 0);
    }
  }
};

template <class Op, int kUnroll>
void sweep(const Plan& plan, const Band& band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  const Op op(plan.arithmetic);
  const Sink<Op> sink = sink_for(op, plan, buffers);
  const RowWindow rows = band.window;
  const i64 channels = g.channels;
  for_each_line(g, band, [&](Line line, i64 /*lines_left*/) POOLTUNE_INLINE {
    for (i64 x = band.column_begin; x < band.column_end;) {
      const auto [pixels, column] = g.width.run(x, band.column_end);
      const Windows<Op> windows{op,
                                sink,
                                rows,
                                static_cast<const typename Op::Element*>(buffers.input),
                                g.input_size,
                                rows.rows > 0 ? column.count : 0,
                                g.width.tap_step * channels,
                                g.row_weight(column),
                                g.index_step(),
                                Op::factor(rows.divisor * g.column_divisor(column)),
                                plan.streaming.ahead};
      windows.template reduce_run<kUnroll>(
          {line.input + column.first * channels, line.output + x * channels,
           line.number * windows.row_weight + g.first_index(column)},
          {g.width.window_step * channels, channels, g.index_advance()}, pixels, channels,
          line.output + band.column_end * channels);
      x += pixels;
    }
  });
}

struct Sweeps {
  static constexpr Packing kPacking = Packing::pairs;
  static constexpr bool kTakesRare = true;

  template <class Op>
  static Sweep<Plan>* general() {
    return sweep<Op, 1>;
  }

  template <class Op>
  static Sweep<Plan>* best(const Plan& plan) {
    return plan.unroll == 4 ? sweep<Op, 4> : sweep<Op, 1>;
  }
};

Arithmetic arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_of(problem, {.chain = geometry.taps(), .packing = Sweeps::kPacking});
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  // With one channel there would be one lane at work.
  if (geometry.channels == 1) return std::nullopt;
  Parameter unroll{"unroll", {1}};
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  if (is_hot(arithmetic)) unroll.values.push_back(4);
  return WindowOffer{{.space = {{unroll}}, .preferred = {{"unroll", 4}}, .fitness = 30},
                     std::max(geometry.output_rows(), geometry.width.out),
                     true,
                     geometry.channels % lanes_of(arithmetic) == 0};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  return make_sweep_kernel<Sweeps>(
      Plan{{geometry, arithmetic_for(problem, geometry), settings}, settings.at("unroll")},
      settings, geometry.width.out);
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
