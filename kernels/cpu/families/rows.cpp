// `rows`: two passes. The rows under an output row are reduced into a scratch row, and the windows
// along the width are reduced from there: a k×k window costs 2k loads, not k².

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

constexpr i64 kScratchBytes = 64 << 10;
constexpr int kUnroll = 4;
// Whole vectors are stored and loaded past the last input of a tile.
constexpr i64 kScratchSlack = 2 * kUnroll;

struct Plan : WindowPlan {
  i64 tile_pixels;
  // With stride 1, a row is one flat array whatever its channels, and padding is put in the
  // scratch.
  bool is_flat;
  // For a flat average whose divisor changes along the row: each output's factor, as lane bits.
  std::vector<std::byte> factors;
};

// The input pixels under a tile of output pixels. For a flat plan they include padding.
struct Reach {
  i64 begin;
  i64 end;
};

Reach reach_of(const WalkedAxis& width, bool is_flat, i64 begin, i64 end) {
  if (width.adaptive) {
    const Taps last = width.taps(end - 1);
    return {width.taps(begin).first, last.first + last.count};
  }
  const Reach padded{begin * width.stride - width.pad_begin,
                     (end - 1) * width.stride - width.pad_begin + width.span()};
  if (is_flat) return padded;
  return {std::clamp<i64>(padded.begin, 0, width.in), std::clamp<i64>(padded.end, 0, width.in)};
}

template <class Op>
class TileReducer {
 public:
  using State = typename Op::State;
  using Lane = typename Op::Lane;
  using Tag = typename Op::Tag;
  static constexpr i64 kLanes = Op::kLanes;

  TileReducer(const Plan& plan, const Band& band, const Buffers& buffers, Lane* scratch)
      : plan_(plan),
        g_(plan.geometry),
        op_(plan.arithmetic),
        sink_(sink_for(op_, plan, buffers)),
        window_(band.window),
        input_(static_cast<const typename Op::Element*>(buffers.input)),
        scratch_(scratch),
        new_rows_(plan.streaming.ahead > 0 ? std::min(window_.rows, g_.input_step() / g_.input_row)
                                           : 0),
        ahead_((window_.layers - 1) * window_.layer_pitch +
               (plan.tile_pixels < g_.width.out ? g_.input_step() : plan.streaming.ahead)) {}

  // Reduces the window's rows at `count` elements from `first` on, into the scratch from `to` on.
  HWY_INLINE void reduce_rows(i64 first, i64 count, i64 to) const {
    i64 done = 0;
    for (; done + kUnroll * kLanes <= count; done += kUnroll * kLanes)
      reduce_columns<kUnroll>(first + done, to + done);
    for (; done < count; done += kLanes) reduce_columns<1>(first + done, to + done);
  }

  HWY_INLINE void pad(i64 begin, i64 end) const {
    for (; begin < end; begin += kLanes) hn::StoreU(neutral<Op>().part[0], Tag(), scratch_ + begin);
  }

  HWY_INLINE void reduce_flat(i64 column, i64 count, i64 output) const {
    const auto* factors = plan_.factors.empty()
                              ? nullptr
                              : reinterpret_cast<const Lane*>(plan_.factors.data()) + column;
    const auto shared = hn::Set(
        Tag(),
        Op::factor(window_.divisor * (factors ? 1 : g_.column_divisor(g_.width.run(0, 1).taps))));
    const auto put = [&](State state, i64 at, i64 room) POOLTUNE_INLINE {
      auto factor = shared;
      if constexpr (Op::kAverages) {
        if (factors != nullptr) factor = hn::Mul(shared, hn::LoadU(Tag(), factors + at));
      }
      sink_.put(state, factor, output + at, room);
    };
    reduce_taps(0, count, g_.width.kernel, g_.width.dilation * g_.channels, count, put);
  }

  HWY_INLINE void reduce_pixels(i64 begin, i64 end, i64 first_input_pixel, i64 row_output) const {
    const i64 channels = g_.channels;
    const i64 pitch = g_.width.tap_step * channels;
    const i64 advance = g_.width.window_step * channels;
    i64 output = row_output + begin * channels;
    const i64 output_end = row_output + end * channels;
    for (i64 x = begin; x < end;) {
      const auto [pixels, column] = g_.width.run(x, end);
      const auto factor = hn::Set(Tag(), Op::factor(window_.divisor * g_.column_divisor(column)));
      const auto put = [&](State state, i64 at, i64 room)
                           POOLTUNE_INLINE { sink_.put(state, factor, output + at, room); };
      i64 from = (column.first - first_input_pixel) * channels;
      for (const i64 stop = x + pixels; x < stop; ++x, from += advance, output += channels) {
        reduce_taps(from, channels, column.count, pitch, output_end - output, put);
      }
    }
  }

 private:
  template <int kCount>
  HWY_INLINE void reduce_columns(i64 first, i64 to) const {
    State states[kCount];
    POOLTUNE_UNROLL
    for (State& state : states) state = neutral<Op>();
    for_each_row(window_, [&](i64 offset, i64 /*number*/) POOLTUNE_INLINE {
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const i64 from = first + offset + i * kLanes;
        const auto values = kCount > 1 ? Op::load(input_ + from)
                                       : Op::load_within(input_ + from, g_.input_size - from);
        states[i] = op_.merge(states[i], op_.lift(values, Op::at(0)));
      }
    });
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i)
      hn::StoreU(states[i].part[0], Tag(), scratch_ + to + i * kLanes);
    for (i64 row = window_.rows - new_rows_; row < window_.rows; ++row) {
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i)
        prefetch(input_, first + row * window_.row_pitch + i * kLanes + ahead_);
    }
  }

  // Reduces `taps` taps for each of `count` neighbouring lanes of the scratch.
  template <class Put>
  HWY_INLINE void reduce_taps(i64 from, i64 count, i64 taps, i64 pitch, i64 room,
                              const Put& put) const {
    const auto block = [&]<int kCount>(i64 at) POOLTUNE_INLINE {
      State states[kCount];
      POOLTUNE_UNROLL
      for (State& state : states) state = neutral<Op>();
      for (i64 left = taps, tap = from + at; left > 0; --left, tap += pitch) {
        POOLTUNE_UNROLL
        for (int i = 0; i < kCount; ++i)
          states[i] = op_.merge(states[i], {hn::LoadU(Tag(), scratch_ + tap + i * kLanes)});
      }
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i)
        put(states[i], at + i * kLanes, kCount > 1 ? kLanes : room - at);
    };
    i64 at = 0;
    for (; at + kUnroll * kLanes <= count; at += kUnroll * kLanes)
      block.template operator()<kUnroll>(at);
    for (; at < count; at += kLanes) block.template operator()<1>(at);
  }

  const Plan& plan_;
  const Geometry& g_;
  Op op_;
  Sink<Op> sink_;
  RowWindow window_;
  const typename Op::Element* input_;
  Lane* scratch_;
  // Only the rows that no earlier line has read are prefetched.
  i64 new_rows_;
  i64 ahead_;
};

template <class Op>
void sweep(const Plan& plan, const Band& band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  HWY_ALIGN typename Op::Lane
      scratch[kScratchBytes / sizeof(typename Op::Lane) + kScratchSlack * Op::kLanes];
  const TileReducer<Op> reducer(plan, band, buffers, scratch);
  // Tiles are outermost, so that the input rows which neighbouring lines share stay in cache.
  for (i64 begin = band.column_begin; begin < band.column_end; begin += plan.tile_pixels) {
    const i64 end = std::min(begin + plan.tile_pixels, band.column_end);
    const Reach reach = reach_of(g.width, plan.is_flat, begin, end);
    const i64 first = std::clamp<i64>(0, reach.begin, reach.end);
    const i64 before = (first - reach.begin) * g.channels;
    const i64 inside = (std::clamp(g.width.in, first, reach.end) - first) * g.channels;
    reducer.pad(0, before);
    for_each_line(g, band, [&](Line line, i64 /*lines_left*/) POOLTUNE_INLINE {
      reducer.reduce_rows(line.input + first * g.channels, inside, before);
      // Lanes beyond the tile are computed and dropped; stale NaNs there would trip the watch.
      reducer.pad(before + inside, (reach.end - reach.begin) * g.channels + Op::kLanes);
      if (plan.is_flat) {
        reducer.reduce_flat(begin * g.channels, (end - begin) * g.channels,
                            line.output + begin * g.channels);
      } else {
        reducer.reduce_pixels(begin, end, reach.begin, line.output);
      }
    });
  }
}

struct Sweeps {
  static constexpr bool kTakesBytes = true;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static Sweep<Plan>* general() {
    if constexpr (Op::kParts == 1) return sweep<Op>;
    return nullptr;
  }
};

struct ChooseFactors {
  static constexpr bool kTakesBytes = false;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static std::vector<std::byte> with(const Geometry& g) {
    std::vector<std::byte> bytes((g.output_row + Op::kLanes) * sizeof(typename Op::Lane));
    auto* factors = reinterpret_cast<typename Op::Lane*>(bytes.data());
    std::fill_n(factors + g.output_row, Op::kLanes, 1);
    for (i64 x = 0; x < g.width.out; ++x) {
      std::fill_n(factors + x * g.channels, g.channels,
                  Op::factor(g.column_divisor(g.width.taps(x))));
    }
    return bytes;
  }
};

Arithmetic arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_of(
      problem, {.chain = geometry.row_taps() + geometry.width.max_taps(), .takes_bytes = true});
}

bool is_flat(const Geometry& geometry, const Arithmetic& arithmetic) {
  const WalkedAxis& width = geometry.width;
  // Padding that dwarfs the input must not be paid for.
  return !width.adaptive && width.stride == 1 && width.span() <= 2 * width.in + 2 &&
         geometry.channels < kUnroll * lanes_of(arithmetic);
}

// How many output pixels have their inputs in `bytes` of scratch.
i64 pixels_within(const Geometry& geometry, const Arithmetic& arithmetic, i64 bytes) {
  const WalkedAxis& width = geometry.width;
  const i64 capacity = bytes / arithmetic.lane_bytes() / geometry.channels;
  if (width.in <= capacity && !is_flat(geometry, arithmetic)) return width.out;
  const i64 stride = width.adaptive ? ceil_div(width.in, width.out) : width.stride;
  return std::clamp<i64>(floor_div(capacity - width.span(), stride) + 1, 0, width.out);
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  if (arithmetic.reduction == Reduction::argmax || arithmetic.is_rare()) return std::nullopt;
  const WalkedAxis& width = geometry.width;
  const bool flat = is_flat(geometry, arithmetic);
  // Inputs between the windows would be reduced for nothing.
  if (width.in / width.out > 4 * width.max_taps() || (geometry.row_taps() == 1 && !flat))
    return std::nullopt;
  Parameter tile{"kib", {}};
  for (i64 kib = 4, pixels = 0; kib << 10 <= kScratchBytes && pixels < width.out; kib *= 2) {
    pixels = pixels_within(geometry, arithmetic, kib << 10);
    if (pixels > 0) tile.values.push_back(kib);
  }
  if (tile.values.empty()) return std::nullopt;
  const i64 overlap = width.max_taps() * width.out / width.in;
  const bool fills_vectors = geometry.channels >= lanes_of(arithmetic) / 2;
  int fitness = overlap >= 2 ? 40 : (fills_vectors ? 15 : 22);
  if (flat && geometry.output_row >= 4 * lanes_of(arithmetic) && overlap >= 4) fitness = 62;
  const i64 window_kib = width.max_taps() * geometry.channels * arithmetic.lane_bytes() >> 10;
  return WindowOffer{{.space = {{tile}},
                      .preferred = {{"kib", std::max<i64>(8, 4 * window_kib)}},
                      .fitness = fitness},
                     std::max(geometry.output_rows(), width.out),
                     true,
                     (flat ? geometry.output_row : geometry.channels) % lanes_of(arithmetic) == 0};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  Plan plan{{geometry, arithmetic, settings},
            pixels_within(geometry, arithmetic, settings.at("kib") << 10),
            is_flat(geometry, arithmetic)};
  const WalkedAxis& width = geometry.width;
  if (plan.is_flat && arithmetic.reduction == Reduction::sum && !width.counts_every_tap()) {
    plan.factors = ReducerSwitch<ChooseFactors>::call(arithmetic, geometry);
  }
  return make_sweep_kernel<Sweeps>(std::move(plan), settings, width.out);
}

}  // namespace

Family rows_family() { return window_family("rows", {"kib"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(rows_family)
}  // namespace pooltune::cpu
#endif
