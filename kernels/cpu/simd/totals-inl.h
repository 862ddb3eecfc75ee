// Reduces many rows of a matrix to one, reading them in the order in which they lie in memory.

#if defined(POOLTUNE_CPU_SIMD_TOTALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_TOTALS_INL_H
#undef POOLTUNE_CPU_SIMD_TOTALS_INL_H
#else
#define POOLTUNE_CPU_SIMD_TOTALS_INL_H
#endif

#include "kernels/cpu/simd/sink-inl.h"
#include "kernels/cpu/streaming.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// The most vectors of columns that are reduced together; their totals stay in the first-level
// cache.
constexpr i64 kMaxTotals = 128;

// As many vectors as the registers hold.
constexpr i64 kMostColumns = kVectorBytes == 64 ? 16 : 12;

constexpr i64 kLargestBatch = 64;

// The order of the loads: `batch` rows at a time across all columns, `unroll` vectors side by side.
// At an `unroll` of 1, a batch's rows are far apart, so that each is followed by its neighbour in
// memory. Prefetchers follow such long streams at twice the speed of short ones.
struct Pace {
  i64 batch;
  i64 unroll;
  i64 ahead;
};

inline Pace pace_of(const Settings& settings, DType dtype) {
  return {settings.at("batch"), settings.at("unroll"), Streaming(settings, dtype).ahead};
}

// Adds the parameters for so many vectors of columns and rows. `is_accurate(batch)` rules out those
// that would make a sum's chain of batches too long.
inline void offer_pace(Offer& offer, const Problem& problem, i64 vectors, i64 rows,
                       const std::function<bool(i64)>& is_accurate) {
  Parameter batch{"batch", {kLargestBatch}};
  if (vectors > 2) batch.values = {4};
  if (vectors > kMostColumns) batch.values = {1, 4};
  for (const i64 count : {i64{8}, i64{16}, kLargestBatch}) {
    if (batch.values.back() < std::min(count, rows)) batch.values.push_back(count);
  }
  std::erase_if(batch.values, std::not_fn(is_accurate));
  Parameter unroll{"unroll", {1}};
  if (vectors >= 2) unroll.values.push_back(2);
  if (vectors > 2) unroll.values.push_back(kMostColumns);
  offer.space.parameters.insert(offer.space.parameters.begin(), {batch, unroll});
  const bool is_wide = vectors > kMostColumns;
  // From memory, one stream is fastest.
  offer.preferred["batch"] =
      is_wide ? (operands_of(problem).bytes() > kFarBytes ? 1 : 4) : kLargestBatch;
  offer.preferred["unroll"] = is_wide ? 1 : kMostColumns;
}

// Rows at even distances, whose indices also rise evenly.
template <class Op>
struct Rows {
  const typename Op::Element* first;
  i64 count;
  i64 pitch;
  i64 index;
  i64 index_step;
};

// What reduces a batch of rows: the reducer itself, unless it has a narrower one for that.
template <class Op>
HWY_INLINE const auto& batch_reducer(const Op& op) {
  if constexpr (requires { op.batch; })
    return op.batch;
  else
    return op;
}

// Running totals for the vectors [begin, end) of rows that are at least a vector wide. The last
// vector of a row overlaps the one before it, so it needs no mask.
template <class Op>
class Totals {
 public:
  using State = typename Op::State;
  using Batch = std::remove_cvref_t<decltype(batch_reducer(std::declval<Op>()))>;

  // Where sums that drift are kept between their stretches.
  using Carried = State[kDrifts<Op> ? kMaxTotals + 1 : 1];

  // `states` has room for end − begin. `terms` is the most rows that will be added.
  HWY_INLINE Totals(State* states, Carried& carried, i64 width, i64 begin, i64 end, i64 first_index,
                    i64 terms)
      : states_(states), carried_(carried), width_(width), begin_(begin), end_(end), terms_(terms) {
    assert(width >= Op::kLanes && end - begin <= kMaxTotals + 1);
    for (i64 i = 0; i < end - begin; ++i) states[i] = Op::start(Op::at(first_index));
  }

  // Stretches of 2√terms to 4√terms additions are summed apart, which keeps long sums accurate.
  HWY_INLINE void add(const Op& op, Rows<Op> rows, const Pace& pace) {
    if constexpr (!kDrifts<Op>) {
      add_rows(op, rows, pace);
    } else {
      constexpr i64 kShortestStretch = 64;
      const i64 stretch = std::max(kShortestStretch, 8 * accurate_batch(terms_)) *
                          (rows.count == terms_ ? pace.batch : 1);
      for (i64 done = 0; done < rows.count;) {
        if (uncarried_rows_ == stretch) carry(op);
        const i64 count = std::min(rows.count - done, stretch - uncarried_rows_);
        add_rows(op, {rows.first + done * rows.pitch, count, rows.pitch}, pace);
        uncarried_rows_ += count;
        done += count;
      }
    }
  }

  // After the last rows, `states` then holds the totals.
  HWY_INLINE void finish(const Op& op) {
    for (i64 i = 0; has_carried_ && i < end_ - begin_; ++i)
      states_[i] = op.merge(carried_[i], states_[i]);
  }

  HWY_INLINE void put(const Sink<Op>& sink, typename Op::Factor factor, i64 output) const {
    for (i64 vector = begin_; vector < end_; ++vector) {
      sink.put(states_[vector - begin_], factor, output + column_of(width_, vector));
    }
  }

  static HWY_INLINE i64 column_of(i64 width, i64 vector) {
    return std::min(vector * Op::kLanes, width - Op::kLanes);
  }

 private:
  static constexpr i64 kColumns = kMostColumns / Batch::kParts;

  static HWY_INLINE typename Batch::State lifted(const Op& op, const typename Op::Element* from,
                                                 i64 index) {
    return batch_reducer(op).lift(Batch::load(from), Batch::at(index));
  }

  static HWY_INLINE void add_batch(const Op& op, State& total, typename Batch::State batch) {
    if constexpr (std::is_same_v<Batch, Op>)
      total = op.merge(total, batch);
    else
      total = op.merge(total, op.widened(batch));
  }

  HWY_INLINE void carry(const Op& op) {
    finish(op);
    for (i64 i = 0; i < end_ - begin_; ++i) {
      carried_[i] = states_[i];
      states_[i] = Op::start(Op::at(0));
    }
    uncarried_rows_ = 0;
    has_carried_ = true;
  }

  HWY_INLINE void add_rows(const Op& op, Rows<Op> rows, const Pace& pace) {
    const i64 batch = pace.batch;
    if constexpr (kIsHot<Op> && !Op::kIndexed) {
      if (pace.unroll == 1 && batch <= 8) {
        if (batch == 8) add_streams<8>(op, rows, pace.ahead);
        if (batch >= 4) add_streams<4>(op, rows, pace.ahead);
        return add_streams<1>(op, rows, pace.ahead);
      }
    }
    // Across wide rows, what comes next is the same columns of the next batch.
    ahead_ = pace.ahead > 0 && end_ - begin_ > pace.unroll
                 ? std::max(pace.ahead, batch * rows.pitch)
                 : pace.ahead;
    const i64 whole_end = std::min(end_, width_ / Op::kLanes);
    for (; rows.count > 0; rows.count -= batch) {
      const Rows<Op> some{rows.first, std::min(batch, rows.count), rows.pitch, rows.index,
                          rows.index_step};
      i64 vector = begin_;
      if constexpr (kIsHot<Op> && !Op::kIndexed) {
        for (; pace.unroll == kMostColumns && vector + 2 < whole_end;
             vector = std::min(vector + kColumns, whole_end)) {
          add_columns<kColumns>(op, some, vector, whole_end - vector);
        }
      }
      for (; pace.unroll > 1 && vector + 2 <= whole_end; vector += 2)
        add_columns<2>(op, some, vector);
      for (; vector < end_; ++vector) add_columns<1>(op, some, vector);
      if (rows.count <= batch) break;
      rows.first += batch * rows.pitch;
      rows.index += batch * rows.index_step;
    }
  }

  // Takes all the rows but their remainder by `kStreams`.
  template <int kStreams>
  HWY_INLINE void add_streams(const Op& op, Rows<Op>& rows, i64 ahead) {
    const i64 length = rows.count / kStreams;
    const i64 distance = length * rows.pitch;
    const i64 last = width_ - Op::kLanes;
    State* const first_total = states_;
    State* const totals_end = states_ + (end_ - begin_);
    const i64 first_column = begin_ * Op::kLanes;
    for (i64 row = 0; row < length; ++row) {
      const typename Op::Element* const first = rows.first + row * rows.pitch;
      i64 column = first_column;
      for (State* total = first_total; total < totals_end; ++total, column += Op::kLanes) {
        const typename Op::Element* from = first + std::min(column, last);
        auto batch = lifted(op, from, 0);
        POOLTUNE_UNROLL
        for (int i = 1; i < kStreams; ++i)
          batch = batch_reducer(op).merge(batch, lifted(op, from + i * distance, 0));
        add_batch(op, *total, batch);
        // Several streams are slower with prefetching.
        if (kStreams == 1 && ahead != 0) prefetch(from, ahead);
      }
    }
    rows.count -= kStreams * length;
    if (rows.count > 0) rows.first += kStreams * distance;
  }

  // All the rows, for `kCount` vectors side by side, or for `count` if those are fewer.
  template <int kCount>
  HWY_INLINE void add_columns(const Op& op, const Rows<Op>& rows, i64 vector, i64 count = kCount) {
    const auto for_each_vector = [&](const auto& visit) POOLTUNE_INLINE {
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i) {
        if (i > 2 && i == count) break;
        visit(i);
      }
    };
    const typename Op::Element* row = rows.first + column_of(width_, vector);
    const i64 ahead = ahead_;
    i64 index = rows.index;
    typename Batch::State batch[kCount];
    POOLTUNE_UNROLL
    for (auto& state : batch) state = Batch::start(Batch::at(index));
    for (i64 left = rows.count; left > 0; --left, row += rows.pitch, index += rows.index_step) {
      for_each_vector([&](int i) POOLTUNE_INLINE {
        batch[i] = batch_reducer(op).merge(batch[i], lifted(op, row + i * Op::kLanes, index));
      });
      if (ahead > 0)
        for_each_vector([&](int i) POOLTUNE_INLINE { prefetch(row + i * Op::kLanes, ahead); });
    }
    State* totals = states_ + (vector - begin_);
    for_each_vector([&](int i) POOLTUNE_INLINE { add_batch(op, totals[i], batch[i]); });
  }

  State* states_;
  State* carried_;
  i64 width_;
  i64 begin_;
  i64 end_;
  i64 terms_;
  i64 uncarried_rows_ = 0;
  bool has_carried_ = false;
  i64 ahead_ = 0;
};

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
