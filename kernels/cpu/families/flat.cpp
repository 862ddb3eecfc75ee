// `flat`: for stride 1 with an output the size of the input, over narrow pixels. The whole tensor
// is one array, whatever its rows and planes, so every lane is at work even on 7×7 planes. Each
// lane keeps its coordinates, which mask the taps that would cross a border.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/flat.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/share_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

// One axis of the flat array, in elements.
struct FlatAxis {
  FlatAxis(const WalkedAxis& axis, i64 pitch)
      : period(axis.in * pitch),
        tap_pitch(axis.tap_step * pitch),
        before(std::min(axis.pad_begin / axis.dilation, axis.max_taps())),
        after(std::min(axis.kernel - 1 - axis.pad_begin / axis.dilation, axis.max_taps())) {}

  i64 period;
  i64 tap_pitch;
  // Taps on each side of the one at the output's own place.
  i64 before;
  i64 after;
};

struct Plan : WindowPlan {
  FlatAxis width{geometry.width, geometry.channels};
  FlatAxis height{geometry.height, geometry.input_row};
  FlatAxis depth{geometry.depth, geometry.input_row* geometry.height.in};
  double divisor = 0;  // 0 if it is the number of taps inside the input
};

// A vector's place along one axis. `kReach` is its taps on each side, or −1 for any numbers.
template <class Op, int kReach>
class Coordinate {
 public:
  using IndexTag = typename Op::IndexTag;

  HWY_INLINE Coordinate(const FlatAxis& axis, i64 position)
      : axis_(axis),
        period_(Op::at(axis.period)),
        pitch_(Op::at(axis.tap_pitch)),
        advance_(Op::at(Op::kLanes % axis.period)),
        wrapping_advance_(Op::at(Op::kLanes % axis.period - axis.period)) {
    HWY_ALIGN typename Op::Index lanes[Op::kLanes];
    position -= floor_div(position, axis.period) * axis.period;
    for (auto& lane : lanes)
      lane = static_cast<typename Op::Index>(
          std::exchange(position, position + 1 == axis.period ? 0 : position + 1));
    place_ = hn::Load(IndexTag(), lanes);
  }

  HWY_INLINE void advance() {
    const hn::RebindToUnsigned<IndexTag> unsigned_tag;
    // Unsigned, the wrapped place is the smaller only if the other is past the period. Both come
    // straight from the old place, since this chain limits the whole loop.
    const auto moved = hn::BitCast(unsigned_tag, hn::Add(place_, advance_));
    const auto wrapped = hn::BitCast(unsigned_tag, hn::Add(place_, wrapping_advance_));
    place_ = hn::BitCast(IndexTag(), hn::Min(moved, wrapped));
  }

  // Calls `visit(offset, offsets, mask, is_before)` for each tap but the middle one; `offsets` has
  // the offset's size in every lane.
  template <class Visit>
  HWY_INLINE void for_each_tap(const Visit& visit) const {
    const typename Op::Tag tag;
    const auto side = [&](i64 taps, bool is_before) POOLTUNE_INLINE {
      auto offsets = pitch_;
      const auto tap = [&](i64 number) POOLTUNE_INLINE {
        const auto mask = is_before ? hn::Gt(place_, hn::Sub(offsets, Op::at(1)))
                                    : hn::Lt(place_, hn::Sub(period_, offsets));
        visit((is_before ? -number : number) * axis_.tap_pitch, offsets, hn::RebindMask(tag, mask),
              is_before);
        offsets = hn::Add(offsets, pitch_);
      };
      if constexpr (kReach >= 0) {
        POOLTUNE_UNROLL
        for (i64 number = 1; number <= kReach; ++number) tap(number);
      } else {
        for (i64 number = 1; number <= taps; ++number) tap(number);
      }
    };
    side(axis_.before, true);
    side(axis_.after, false);
  }

  // How many of the taps are inside the input.
  HWY_INLINE typename Op::Vector count() const {
    const auto one = hn::Set(typename Op::Tag(), 1);
    auto count = one;
    for_each_tap([&](i64, auto, auto mask, bool)
                     POOLTUNE_INLINE { count = hn::IfThenElse(mask, hn::Add(count, one), count); });
    return count;
  }

 private:
  FlatAxis axis_;
  typename Op::Indices period_;
  typename Op::Indices pitch_;
  typename Op::Indices advance_;
  typename Op::Indices wrapping_advance_;
  typename Op::Indices place_;
};

// A vector of the input that may lie partly or wholly outside it.
template <class Op>
HWY_NOINLINE typename Op::Vector load_at_edge(const typename Op::Element* input, i64 size,
                                              i64 from) {
  if (from >= 0) return Op::load_within(input + std::min(from, size), size - from);
  typename Op::Element values[Op::kLanes] = {};
  if (from > -Op::kLanes) std::copy_n(input, std::min(Op::kLanes + from, size), values - from);
  return Op::load(values);
}

// Computes the vectors [begin, end). With `kAtEdge`, taps may lie outside the tensor.
template <class Op, int kDepth, int kHeight, int kWidth, bool kAtEdge>
HWY_NOINLINE void reduce_vectors(const Plan& plan, const Buffers& buffers, i64 begin, i64 end) {
  using State = typename Op::State;
  constexpr i64 kLanes = Op::kLanes;
  if (begin == end) return;
  const typename Op::Tag tag;
  const Op op(plan.arithmetic);
  const Sink<Op> sink = sink_for(op, plan, buffers);
  const auto* input = static_cast<const typename Op::Element*>(buffers.input);
  const i64 size = plan.geometry.input_size;
  const i64 ahead = plan.streaming.ahead == 0
                        ? 0
                        : plan.streaming.ahead + plan.depth.after * plan.depth.tap_pitch +
                              plan.height.after * plan.height.tap_pitch;
  const bool counts = Op::kAverages && plan.divisor == 0;
  const auto factor = Op::factor(counts ? 1 : plan.divisor);

  // Columns are reduced one vector ahead of the outputs, whose taps reach into both neighbours.
  i64 position = (begin - 1) * kLanes;
  Coordinate<Op, kDepth> z(plan.depth, position);
  Coordinate<Op, kHeight> y(plan.height, position);
  Coordinate<Op, kWidth> x(plan.width, begin * kLanes);
  auto next_rows = factor;
  const auto load = [&](i64 from) POOLTUNE_INLINE {
    return op.lift(kAtEdge ? load_at_edge<Op>(input, size, from) : Op::load(input + from),
                   Op::at(0));
  };
  const auto reduce_layer = [&](i64 middle) POOLTUNE_INLINE {
    State state = load(middle);
    y.for_each_tap([&](i64 offset, auto, auto mask, bool) POOLTUNE_INLINE {
      state = merge_where(op, mask, state, load(middle + offset));
    });
    return state;
  };
  const auto next_columns = [&]() POOLTUNE_INLINE {
    State state = reduce_layer(position);
    z.for_each_tap([&](i64 offset, auto, auto mask, bool) POOLTUNE_INLINE {
      state = merge_where(op, mask, state, reduce_layer(position + offset));
    });
    if (counts) next_rows = kDepth == 0 ? y.count() : hn::Mul(y.count(), z.count());
    if (ahead != 0) prefetch(input, position + ahead);
    position += kLanes;
    y.advance();
    z.advance();
    return state;
  };
  State previous = next_columns();
  State current = next_columns();
  const auto lanes = hn::Iota(typename Op::IndexTag(), 0);
  for (i64 output = begin * kLanes; output < end * kLanes; output += kLanes) {
    const auto rows = next_rows;
    const State next = next_columns();
    State state = current;
    x.for_each_tap([&](i64, auto offsets, auto mask, bool is_before) POOLTUNE_INLINE {
      const auto tap =
          is_before ? pick_lanes(tag, previous.part[0], current.part[0],
                                 hn::Sub(hn::Add(lanes, Op::at(kLanes)), offsets))
                    : pick_lanes(tag, current.part[0], next.part[0], hn::Add(lanes, offsets));
      state = merge_where(op, mask, state, {tap});
    });
    sink.put(state, counts ? Op::factors(hn::Mul(rows, x.count())) : factor, output,
             kAtEdge ? size - output : kLanes);
    x.advance();
    // Not std::exchange, which is compiled for the baseline and would return half a vector.
    previous = current;
    current = next;
  }
}

template <class Op, int kDepth, int kHeight, int kWidth>
void reduce_share(const Plan& plan, const Buffers& buffers, i64 begin, i64 end) {
  const i64 reach_back =
      plan.depth.before * plan.depth.tap_pitch + plan.height.before * plan.height.tap_pitch;
  const i64 reach_on =
      plan.depth.after * plan.depth.tap_pitch + plan.height.after * plan.height.tap_pitch;
  const i64 inner_begin = std::clamp(ceil_div(reach_back, Op::kLanes) + 1, begin, end);
  const i64 inner_end =
      std::clamp(floor_div(plan.geometry.input_size - reach_on, Op::kLanes) - 1, inner_begin, end);
  reduce_vectors<Op, -1, -1, -1, true>(plan, buffers, begin, inner_begin);
  reduce_vectors<Op, kDepth, kHeight, kWidth, false>(plan, buffers, inner_begin, inner_end);
  reduce_vectors<Op, -1, -1, -1, true>(plan, buffers, inner_end, end);
}

struct Tasks {
  static constexpr Packing kPacking = kShuffledPacking;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static constexpr bool kTakes = Op::kParts == 1 && sizeof(typename Op::Lane) <= 4;

  template <class Op>
  static ShareTask<Plan>* general() {
    if constexpr (kTakes<Op>) return reduce_share<Op, -1, -1, -1>;
    return nullptr;
  }

  template <class Op>
  static ShareTask<Plan>* best(const Plan& plan) {
    const auto is = [&](i64 depth, i64 height, i64 width) {
      return plan.depth.before == depth && plan.depth.after == depth &&
             plan.height.before == height && plan.height.after == height &&
             plan.width.before == width && plan.width.after == width;
    };
    if constexpr (kTakes<Op>) {
      if (is(0, 1, 1)) return reduce_share<Op, 0, 1, 1>;
    }
    if constexpr (kTakes<Op> && (Op::kType == DType::f32 || sizeof(typename Op::Lane) == 2)) {
      if (is(0, 0, 1)) return reduce_share<Op, 0, 0, 1>;
      if (is(0, 2, 2)) return reduce_share<Op, 0, 2, 2>;
      if (is(1, 1, 1)) return reduce_share<Op, 1, 1, 1>;
    }
    return general<Op>();
  }
};

Arithmetic arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_of(problem, {.chain = geometry.row_taps() + geometry.width.max_taps(),
                                 .packing = Tasks::kPacking});
}

// The same for every output, or 0 for the taps inside the input. Nothing if it is neither.
std::optional<double> divisor_of(const Geometry& g) {
  if (g.divisor != 0) return static_cast<double>(g.divisor);
  bool counts_inside = true;
  bool counts_all = true;
  double all = 1;
  for (const Axis* axis : {&g.depth, &g.height, &g.width}) {
    counts_inside &= axis->counts_only_inputs();
    counts_all &= axis->counts_every_tap();
    all *= static_cast<double>(axis->kernel);
  }
  if (counts_all) return all;
  return counts_inside ? std::optional(0.0) : std::nullopt;
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  // Coordinates are as wide as the lanes.
  const i64 longest_slice = arithmetic.lane == LaneType::i16 ? 1 << 15 : 1 << 28;
  if (arithmetic.lane == LaneType::f64 || problem.indices != IndexKind::none ||
      !divisor_of(geometry) || geometry.input_slice >= longest_slice) {
    return std::nullopt;
  }
  for (const WalkedAxis* axis : {&geometry.depth, &geometry.height, &geometry.width}) {
    const bool has_middle_tap =
        axis->pad_begin % axis->dilation == 0 && axis->pad_begin < axis->span();
    if (axis->adaptive || axis->in != axis->out || axis->window_step != 1 || !has_middle_tap)
      return std::nullopt;
  }
  const i64 lanes = lanes_of(arithmetic);
  const FlatAxis width(geometry.width, geometry.channels);
  if (geometry.channels >= lanes || std::max(width.before, width.after) * width.tap_pitch >= lanes)
    return std::nullopt;
  return WindowOffer{{.fitness = geometry.taps() > 49 && geometry.input_row > 4 * lanes ? 58 : 68},
                     ceil_div(geometry.input_size, lanes),
                     true,
                     true};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  Plan plan{{geometry, arithmetic_for(problem, geometry), settings}};

  plan.divisor = divisor_of(geometry).value();
  return make_share_kernel<ChooseSweeps<Tasks, Plan, ShareTask<Plan>>>(
      plan, settings, ceil_div(geometry.input_size, lanes_of(plan.arithmetic)));
}

}  // namespace

Family flat_family() { return window_family("flat", {}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(flat_family)
}  // namespace pooltune::cpu
#endif
