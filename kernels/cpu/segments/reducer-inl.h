// The inner loops of the `segments` family.

#if defined(POOLTUNE_CPU_SEGMENTS_REDUCER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SEGMENTS_REDUCER_INL_H
#undef POOLTUNE_CPU_SEGMENTS_REDUCER_INL_H
#else
#define POOLTUNE_CPU_SEGMENTS_REDUCER_INL_H
#endif

#include "kernels/cpu/segments/segments.h"
#include "kernels/cpu/simd/select-inl.h"
#include "kernels/cpu/simd/totals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

constexpr i64 kNarrowBatch = 64;

struct SegmentPlan {
  Segments segments;
  Arithmetic arithmetic;
  Pace pace;
  i64 tasks;

  i64 vectors() const { return ceil_div(segments.width, lanes_of(arithmetic)); }
  // Each task may leave two partial rows: of a segment that it inherits, and of one it hands on.
  i64 partial_bytes() const {
    return vectors() * std::max<i64>(arithmetic.per_lane, 2) * kVectorBytes;
  }
  i64 workspace_bytes() const { return tasks > 1 ? 2 * tasks * partial_bytes() : 0; }
};

// Rows narrower than a vector are shuffled, and so come in plain float lanes.
template <class Op>
constexpr bool kTakesNarrowRows = Op::kLanes <= kVectorBytes / 4;

// A maximum that becomes a minimum if the arithmetic says so.
template <class Op>
struct Signed : Op {
  using Vector = typename Op::Vector;

  explicit Signed(const Arithmetic& arithmetic)
      : Op(arithmetic),
        sign(arithmetic.negated ? hn::SignBit(typename Op::Tag()) : hn::Zero(typename Op::Tag())) {}

  HWY_INLINE typename Op::State lift(Vector input, typename Op::Indices where) const {
    return Op::lift(hn::Xor(input, sign), where);
  }
  HWY_INLINE Vector finish(typename Op::State state, Vector factor) const {
    return hn::Xor(Op::finish(state, factor), sign);
  }

  Vector sign;
};

template <class Op>
class SegmentReducer {
 public:
  using State = typename Op::State;
  using Tag = typename Op::Tag;
  static constexpr i64 kLanes = Op::kLanes;

  SegmentReducer(const SegmentPlan& plan, const Buffers& buffers, void* workspace)
      : op_(plan.arithmetic),
        sink_(op_, plan.arithmetic, buffers[Role::output], buffers[Role::indices]),
        plan_(plan),
        segments_(plan.segments),
        buffers_(buffers),
        bounds_(plan.segments, buffers),
        input_(buffers.as<const typename Op::Element>(Role::input)),
        workspace_(static_cast<std::byte*>(workspace)),
        width_(plan.segments.width),
        vectors_(plan.vectors()),
        group_(std::max<i64>(kLanes / width_, 1)) {
    for (i64 lane = 0; lane < kLanes; ++lane)
      lane_rows_[lane] = static_cast<typename Op::Index>(lane / width_);
  }

  void reduce_share(i64 task) {
    const Share share(segments_, bounds_, task, plan_.tasks);
    const i64 inherited_end = std::min(bounds_.begin(share.first), share.row_end);
    if (share.row_begin < inherited_end)
      reduce(share.first - 1, share.row_begin, inherited_end, partial(2 * task), 0);
    for (i64 segment = share.first; segment < share.last; ++segment) {
      if constexpr (kIsHot<Op> && !Op::kIndexed && kTakesNarrowRows<Op>) {
        if (width_ < kLanes && plan_.pace.unroll > 1) {
          segment = plan_.pace.unroll == 8 ? reduce_short<8>(segment, share)
                                           : reduce_short<2>(segment, share);
        }
      }
      const i64 begin = bounds_.begin(segment);
      const i64 end = bounds_.end(segment);
      if (begin == end) {
        segments_.pad(buffers_, segment);
      } else {
        reduce(segment, begin, std::min(end, share.row_end),
               end > share.row_end ? partial(2 * task + 1) : nullptr,
               (share.last - segment) * width_);
      }
    }
  }

  HWY_NOINLINE void join_shares() const {
    for (i64 task = 0; task + 1 < plan_.tasks; ++task) {
      const Share share(segments_, bounds_, task, plan_.tasks);
      const i64 segment = share.last - 1;
      if (share.first == share.last || bounds_.end(segment) <= share.row_end) continue;
      State* totals = partial(2 * task + 1);
      for (i64 heir = task + 1;
           share_begin(segments_.rows, plan_.tasks, heir) < bounds_.end(segment); ++heir) {
        for (i64 i = 0; i < vectors_; ++i) totals[i] = op_.merge(totals[i], partial(2 * heir)[i]);
      }
      for (i64 i = 0; i < vectors_; ++i) {
        sink_.put(totals[i], factor_of(segment),
                  segment * width_ + std::max<i64>(Totals<Op>::column_of(width_, i), 0), width_);
      }
    }
  }

 private:
  State* partial(i64 slot) const {
    return reinterpret_cast<State*>(workspace_ + slot * plan_.partial_bytes());
  }

  HWY_INLINE typename Op::Factor factor_for(i64 length) const {
    return Op::factor(Op::kAverages ? segments_.divisor(length) : 1);
  }
  HWY_INLINE typename Op::Factor factor_of(i64 segment) const {
    return factor_for(bounds_.end(segment) - bounds_.begin(segment));
  }

  // Reduces rows [begin, end) of a segment into `partial`, or if that is null into the output,
  // where the task may write `room` elements.
  HWY_NOINLINE void reduce(i64 segment, i64 begin, i64 end, State* partial, i64 room) {
    const i64 index = begin - bounds_.index_origin(segment);
    if constexpr (kTakesNarrowRows<Op>) {
      if (width_ < kLanes) {
        const State total =
            fold(reduce_narrow(begin * width_, end * width_, index), group_, width_);
        if (partial == nullptr) return sink_.put(total, factor_of(segment), segment * width_, room);
        *partial = total;
        return;
      }
    }
    typename Totals<Op>::Carried carried;
    for (i64 first = 0; first < vectors_; first += kMaxTotals) {
      Totals<Op> totals(partial != nullptr ? partial + first : states_, carried, width_, first,
                        std::min(first + kMaxTotals, vectors_), index, end - begin);
      totals.add(op_, {input_ + begin * width_, end - begin, width_, index, 1}, plan_.pace);
      totals.finish(op_);
      if (partial == nullptr) totals.put(sink_, factor_of(segment), segment * width_);
    }
  }

  // Takes segments for as long as they fit `kSteps` vectors, and gives the first that does not, or
  // the share's last. All steps are taken, under masks: a loop's end would be mispredicted for
  // nearly every segment, and that costs more than the rest of its work.
  template <int kSteps>
  HWY_NOINLINE i64 reduce_short(i64 segment, const Share& share) const {
    const Op op = op_;
    const Sink<Op> sink = sink_;
    const Bounds bounds = bounds_;
    const i64 width = width_;
    const i64 group = group_;
    const i64 last = share.last - 1;
    const i64 ahead = plan_.pace.ahead;
    const i64 last_safe_row = segments_.rows - (kSteps + 1) * group - 1;
    const auto lane_rows = hn::Load(typename Op::IndexTag(), lane_rows_);
    typename Op::Element pad[kLanes];
    for (auto& element : pad) std::memcpy(&element, segments_.pad_element.data(), sizeof(element));
    const auto padding = op.lift(Op::load(pad), Op::at(0)).part[0];
    const auto* const input = input_;
    for (; segment < last; ++segment) {
      const i64 begin = bounds.begin(segment);
      const i64 length = bounds.end(segment) - begin;
      if (length > kSteps * group || begin > last_safe_row) break;
      const auto* next = input + begin * width;
      if (ahead > 0) {
        POOLTUNE_UNROLL
        for (int step = 0; step < kSteps / 2; ++step) prefetch(next, ahead + step * kLanes);
      }
      const auto rows_left = hn::Sub(Op::at(length), lane_rows);
      State halves[2] = {neutral<Op>(), neutral<Op>()};
      POOLTUNE_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        const auto is_inside = hn::RebindMask(Tag(), hn::Gt(rows_left, Op::at(step * group)));
        halves[step % 2] =
            merge_where(op, is_inside, halves[step % 2], op.lift(Op::load(next), Op::at(0)));
        move_by(next, group * width);
      }
      const auto total = fold(op.merge(halves[0], halves[1]), group, width).part[0];
      const auto is_empty = hn::RebindMask(Tag(), hn::Eq(Op::at(length), Op::at(0)));
      sink.put({hn::IfThenElse(is_empty, padding, total)}, factor_for(std::max<i64>(length, 1)),
               segment * width, (last + 1 - segment) * width);
    }
    return segment;
  }

  // A vector holds a group of whole rows; lanes past them are dropped by `fold`.
  HWY_INLINE State reduce_narrow(i64 from, i64 end, i64 index) const {
    const i64 step = group_ * width_;
    const i64 size = segments_.rows * width_;
    const i64 ahead = plan_.pace.ahead;
    auto where = hn::Add(hn::Load(typename Op::IndexTag(), lane_rows_), Op::at(index));
    State total = Op::start(Op::at(index));
    const auto next = [&]() POOLTUNE_INLINE {
      const State state = op_.lift(Op::load_within(input_ + from, size - from), where);
      if (ahead > 0) prefetch(input_, from + ahead);
      where = hn::Add(where, Op::at(group_));
      from += step;
      return state;
    };
    const i64 batch_steps = std::max(kNarrowBatch, kDrifts<Op> ? accurate_batch(end - from) : 0);
    while (end - from > step) {
      const i64 stop = std::min(from + batch_steps * step, end - step);
      State batch = next();
      while (from < stop) batch = op_.merge(batch, next());
      total = op_.merge(total, batch);
    }
    const auto tail = hn::FirstN(Tag(), end - from);
    return op_.merge(total, keep<Op>(tail, next()));
  }

  // Merges the rows of a group into its first, half onto half.
  HWY_INLINE State fold(State state, i64 group, i64 width) const {
    const auto lanes = hn::Iota(typename Op::IndexTag(), 0);
    POOLTUNE_UNROLL
    for (i64 half = kLanes / 2; half > 0; half /= 2) {
      if (half >= group) continue;
      const auto picks = hn::Add(lanes, Op::at(half * width));
      State upper;
      POOLTUNE_UNROLL
      for (int i = 0; i < Op::kParts; ++i)
        upper.part[i] = pick_lanes(Tag(), state.part[i], hn::And(picks, Op::at(kLanes - 1)));
      state = merge_in_any_order(
          op_, state, keep<Op>(hn::RebindMask(Tag(), hn::Lt(picks, Op::at(group * width))), upper));
    }
    return state;
  }

  State states_[kMaxTotals];
  HWY_ALIGN typename Op::Index lane_rows_[kLanes];
  Op op_;
  Sink<Op> sink_;
  const SegmentPlan& plan_;
  const Segments& segments_;
  const Buffers& buffers_;
  Bounds bounds_;
  const typename Op::Element* input_;
  std::byte* workspace_;
  i64 width_;
  i64 vectors_;
  i64 group_;
};

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
