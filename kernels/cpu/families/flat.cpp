// `flat`: for stride 1 with an output the size of the input, over narrow pixels. The whole tensor
// is one array, whatever its rows and planes, so every lane is at work even on 7×7 planes. A table
// masks the taps that would cross a border.
//
//   input      a b c | d e f | g h i     three rows of three, as one array
//   left tap   · a b | · d e | · g h     the vector shifted by one lane; · is masked
//   right tap  b c · | e f · | h i ·     taps above and below are loads a row away

#include "kernels/cpu/window/tap_table.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/flat.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/share_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

constexpr i64 kMostTableEntries = 1 << 15;

struct Plan : WindowPlan {
  TapTable table;
  FlatAxis width{geometry.width, geometry.channels};
  FlatAxis height{geometry.height, geometry.input_row};
  FlatAxis depth{geometry.depth, geometry.input_row* geometry.height.in};
  // The table's entries as lanes: the bits, and then an average's factors.
  std::vector<std::byte> lanes;
};

// The taps along one axis. `kReach` is how many there are on each side, or −1 for any numbers.
template <class Op, int kReach>
class AxisTaps {
 public:
  using Indices = typename Op::Indices;

  HWY_INLINE AxisTaps(const FlatAxis& axis, i64 first_bit)
      : axis_(axis), first_bit_(Op::at(i64{1} << first_bit)), pitch_(Op::at(axis.tap_pitch)) {}

  // Calls `visit(offset, offsets, mask, is_before)` for each tap but the middle one; `offsets` has
  // the offset's size in every lane.
  template <class Visit>
  HWY_INLINE void for_each(Indices inside, const Visit& visit) const {
    Indices bit = first_bit_;
    const auto side = [&](i64 taps, bool is_before) POOLTUNE_INLINE {
      Indices offsets = pitch_;
      const auto tap = [&](i64 number) POOLTUNE_INLINE {
        visit((is_before ? -number : number) * axis_.tap_pitch, offsets,
              hn::RebindMask(typename Op::Tag(), hn::TestBit(inside, bit)), is_before);
        offsets = hn::Add(offsets, pitch_);
        bit = hn::Add(bit, bit);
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

 private:
  FlatAxis axis_;
  Indices first_bit_;
  Indices pitch_;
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
  const auto* input = buffers.as<const typename Op::Element>(Role::input);
  const i64 size = plan.geometry.input_size;
  const i64 ahead = plan.streaming.ahead == 0
                        ? 0
                        : plan.streaming.ahead + plan.depth.after * plan.depth.tap_pitch +
                              plan.height.after * plan.height.tap_pitch;
  const AxisTaps<Op, kWidth> x(plan.width, 0);
  const AxisTaps<Op, kHeight> y(plan.height, plan.width.taps());
  const AxisTaps<Op, kDepth> z(plan.depth, plan.width.taps() + plan.height.taps());
  const auto* const bits = reinterpret_cast<const typename Op::Index*>(plan.lanes.data());
  const auto* const factors =
      reinterpret_cast<const typename Op::Lane*>(plan.lanes.data()) + plan.table.size();

  // Columns are reduced one vector ahead of the outputs, whose taps reach into both neighbours.
  struct Columns {
    State state;
    typename Op::Indices inside;
    typename Op::Vector factor;
  };
  const auto load = [&](i64 from) POOLTUNE_INLINE {
    return op.lift(kAtEdge ? load_at_edge<Op>(input, size, from) : Op::load(input + from),
                   Op::at(0));
  };
  const auto columns_at = [&](i64 position, i64 entry) POOLTUNE_INLINE {
    const auto inside = in_register(hn::LoadU(typename Op::IndexTag(), bits + entry));
    const auto reduce_layer = [&](i64 middle) POOLTUNE_INLINE {
      State state = load(middle);
      y.for_each(inside, [&](i64 offset, auto, auto mask, bool) POOLTUNE_INLINE {
        state = merge_where(op, mask, state, load(middle + offset));
      });
      return state;
    };
    State state = reduce_layer(position);
    z.for_each(inside, [&](i64 offset, auto, auto mask, bool) POOLTUNE_INLINE {
      state = merge_where(op, mask, state, reduce_layer(position + offset));
    });
    return Columns{state, inside, Op::kAverages ? hn::LoadU(tag, factors + entry) : hn::Zero(tag)};
  };
  const auto lanes = hn::Iota(typename Op::IndexTag(), 0);
  i64 output = begin * kLanes;
  State previous = columns_at(output - kLanes, plan.table.stretch_at(output - kLanes).first).state;
  Columns current = columns_at(output, plan.table.stretch_at(output).first);
  while (output < end * kLanes) {
    auto [entry, count] = plan.table.stretch_at(output + kLanes);
    for (const i64 stop = std::min(output + count, end * kLanes); output < stop;
         output += kLanes, entry += kLanes) {
      if (ahead != 0) prefetch(input, output + ahead);
      const Columns next = columns_at(output + kLanes, entry);
      State state = current.state;
      x.for_each(current.inside, [&](i64, auto offsets, auto mask, bool is_before) POOLTUNE_INLINE {
        const auto middle = current.state.part[0];
        const auto tap = is_before
                             ? pick_lanes(tag, previous.part[0], middle,
                                          hn::Sub(hn::Add(lanes, Op::at(kLanes)), offsets))
                             : pick_lanes(tag, middle, next.state.part[0], hn::Add(lanes, offsets));
        state = merge_where(op, mask, state, {tap});
      });
      sink.put(state, current.factor, output, kAtEdge ? size - output : kLanes);
      previous = current.state;
      current = next;
    }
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
  static ShareTask<Plan>* general(const Plan& /*plan*/) {
    return reduce_share<Op, -1, -1, -1>;
  }

  // Null for a window that has no loop of its own.
  template <class Op>
  static ShareTask<Plan>* unrolled(const Geometry& geometry) {
    const auto reaches = [](const WalkedAxis& axis, i64 taps) {
      const FlatAxis flat(axis, 1);
      return flat.before == taps && flat.after == taps;
    };
    const auto is = [&](i64 depth, i64 height, i64 width) {
      return reaches(geometry.depth, depth) && reaches(geometry.height, height) &&
             reaches(geometry.width, width);
    };
    if constexpr (kIsHot<Op>) {
      if (is(0, 1, 1)) return reduce_share<Op, 0, 1, 1>;
    }
    if constexpr (kIsHot<Op> && (Op::kType == DType::f32 || sizeof(typename Op::Lane) == 2)) {
      if (is(0, 0, 1)) return reduce_share<Op, 0, 0, 1>;
      if (is(0, 2, 2)) return reduce_share<Op, 0, 2, 2>;
      if (is(1, 1, 1)) return reduce_share<Op, 1, 1, 1>;
    }
    return nullptr;
  }

  template <class Op>
  static ShareTask<Plan>* best(const Plan& plan) {
    ShareTask<Plan>* task = unrolled<Op>(plan.geometry);
    return task != nullptr ? task : general<Op>(plan);
  }
};

std::optional<Arithmetic> arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_in<Tasks>(
      demands_of(problem, {.chain = geometry.row_taps() + geometry.width.max_taps()}));
}

template <class Op>
std::vector<std::byte> table_in_lanes(const Plan& plan) {
  const i64 size = plan.table.size();
  std::vector<std::byte> bytes((Op::kAverages ? 2 : 1) * size * sizeof(typename Op::Lane));
  auto* const bits = reinterpret_cast<typename Op::Index*>(bytes.data());
  auto* const factors = reinterpret_cast<typename Op::Lane*>(bytes.data()) + size;
  const std::vector<TapTable::Entry> entries = plan.table.entries(plan.geometry);
  for (i64 i = 0; i < size; ++i) {
    bits[i] = static_cast<typename Op::Index>(entries[i].inside);
    if constexpr (Op::kAverages) factors[i] = hn::GetLane(Op::factor(entries[i].divisor));
  }
  return bytes;
}

Effort effort_of(const Geometry& geometry, const Arithmetic& arithmetic) {
  constexpr double kCyclesPerUnrolledPick = 0.4;
  constexpr double kCyclesPerLoopedTap = 1.2;
  constexpr double kCyclesPerLoopedVector = 3;
  constexpr double kCyclesAtTheEdges = 300;
  bool is_unrolled = false;
  with_reducer<Tasks>(arithmetic,
                      [&]<class Op>() { is_unrolled = Tasks::unrolled<Op>(geometry) != nullptr; });
  const double vectors = vectors_for(geometry.input_size, lanes_of(arithmetic));
  const double loads = vectors * real(geometry.row_taps());
  const double picks = vectors * real(FlatAxis(geometry.width, 1).taps());
  const double taps =
      is_unrolled ? kCyclesPerUnrolledPick * picks
                  : kCyclesPerLoopedTap * (picks + loads) + kCyclesPerLoopedVector * vectors;
  return {.loads = kUnalignedLoad * loads,
          .merges = loads + picks,
          .stores = vectors,
          .overhead = taps + kCyclesAtTheEdges};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  i64 taps = 0;
  for (const WalkedAxis* axis : {&geometry.depth, &geometry.height, &geometry.width}) {
    const bool has_middle_tap =
        axis->pad_begin % axis->dilation == 0 && axis->pad_begin < axis->span();
    if (axis->adaptive || axis->in != axis->out || axis->window_step != 1 || !has_middle_tap)
      return std::nullopt;
    taps += FlatAxis(*axis, 1).taps();
  }
  const std::optional<Arithmetic> arithmetic = arithmetic_for(problem, geometry);
  if (!arithmetic) return std::nullopt;
  const i64 lanes = lanes_of(*arithmetic);
  const FlatAxis width(geometry.width, geometry.channels);
  if (geometry.channels >= lanes ||
      std::max(width.before, width.after) * width.tap_pitch >= lanes ||
      taps > 8 * arithmetic->lane_bytes || TapTable(geometry, lanes).size() > kMostTableEntries) {
    return std::nullopt;
  }
  return WindowOffer{{},
                     effort_of(geometry, *arithmetic).cycles(*arithmetic),
                     ceil_div(geometry.input_size, lanes),
                     Prefetches::from_last_cache,
                     true};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry).value();
  const i64 lanes = lanes_of(arithmetic);
  Plan plan{{geometry, arithmetic, settings}, TapTable(geometry, lanes)};
  with_reducer<Tasks>(arithmetic, [&]<class Op>() { plan.lanes = table_in_lanes<Op>(plan); });
  return make_share_kernel<Tasks>(std::move(plan), settings, ceil_div(geometry.input_size, lanes));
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
