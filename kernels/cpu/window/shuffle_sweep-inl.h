// The inner loops of the `shuffle` family, which run a ShuffleProgram over a band.

#if defined(POOLTUNE_CPU_WINDOW_SHUFFLE_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_WINDOW_SHUFFLE_SWEEP_INL_H
#undef POOLTUNE_CPU_WINDOW_SHUFFLE_SWEEP_INL_H
#else
#define POOLTUNE_CPU_WINDOW_SHUFFLE_SWEEP_INL_H
#endif

#include "kernels/cpu/window/shuffle_program.h"
#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

struct ShufflePlan : WindowPlan {
  i64 loads;
  i64 tile;
  ShuffleProgram program;
  Lookahead lookahead;
};

// What a sweep is compiled for.
struct ShuffleShape {
  int loads;             // vectors per row and step
  int rows = 0;          // of a window; 0 for any number, as with `taps`
  int taps = 0;          // per row
  bool carries = false;  // a window's last row is the first of the one below
};

// Uses one step's pattern again and again, at even distances.
template <class Op, ShuffleShape kShape>
class PatternWalk {
 public:
  using State = typename Op::State;
  using Indices = typename Op::Indices;
  static constexpr int kLoads = kShape.loads;
  static constexpr int kRows = kShape.rows;
  static constexpr int kTaps = kShape.taps;

  // One load a row goes with stride 1, and then so do three rows.
  static constexpr int kNewRows =
      kRows == 0 ? kLoads : (kLoads == 1 && kRows == 3 ? 1 : kRows - kShape.carries);
  // About how many cache lines a step is the first to read.
  static constexpr int kNewLines =
      std::max<int>(kNewRows * kLoads * Op::kLanes * sizeof(typename Op::Element) / 64, 1);

  // Where one vector of outputs comes from and goes to.
  struct Place {
    i64 input;
    i64 output;
    i64 room;
    i64 index;  // of the first row's first tap

    HWY_INLINE Place after(i64 count, Place step) const {
      return {input + count * step.input, output + count * step.output, room + count * step.room,
              index + count * step.index};
    }
  };

  HWY_INLINE PatternWalk(const ShufflePlan& plan, const Band& band, const Buffers& buffers)
      : op_(plan.arithmetic),
        sink_(sink_for(op_, plan, buffers)),
        window_(band.window),
        input_(buffers.as<const typename Op::Element>(Role::input)),
        input_size_(plan.geometry.input_size),
        taps_(plan.geometry.width.max_taps()),
        row_weight_(plan.geometry.row_weight({})),
        prefetcher_(plan.lookahead, band, buffers),
        row_factor_(Op::factor(band.window.divisor)) {
    assert(kRows == 0 || window_.layers * window_.rows == kRows);
    assert(plan.loads == kLoads && (kTaps == 0 || taps_ == kTaps));
    // With so few rows, one of the two counts is 1 or both are 2.
    POOLTUNE_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const i64 layer = window_.layers == 1 ? 0 : (window_.rows == 1 ? row : row / 2);
      offsets_[row] =
          layer * window_.layer_pitch + (row - layer * window_.rows) * window_.row_pitch;
      numbers_[row] = layer * window_.layer_step + (row - layer * window_.rows) * window_.row_step;
    }
  }

  HWY_INLINE void use(const ShuffleProgram::Step& step) {
    pattern_ = reinterpret_cast<const typename Op::Index*>(step.pattern);
    factor_ = hn::Mul(row_factor_, hn::BitCast(typename Op::Tag(), pattern_vector(0)));
    POOLTUNE_UNROLL
    for (int tap = 0; tap < kTaps; ++tap) {
      picks_[tap] = pattern_vector(1 + 2 * tap);
      extras_[tap] = pattern_vector(2 + 2 * tap);
    }
  }

  // Brackets the walks through some lines, which start at `place` and have `vectors` in all.
  template <class Walks>
  HWY_INLINE void prefetching(Place place, i64 vectors, const Walks& walks) {
    prefetcher_.aim(place.input, place.output);
    const intptr_t mark = prefetcher_.mark();
    walks();
    if constexpr (kRows > 0) prefetcher_.template catch_up<4>(mark, vectors);
  }

  // With `kCarry`, each place is the line below the one before.
  template <bool kCarry>
  HWY_INLINE void walk(Place place, Place step, i64 count) {
    State carried[kLoads];
    if constexpr (kCarry) load_row(place.input, 0, carried);
    do {
      State columns[kLoads];
      if constexpr (kRows > 0) {
        if constexpr (!kCarry) load_row(place.input, 0, carried);
        POOLTUNE_UNROLL
        for (int i = 0; i < kLoads; ++i) columns[i] = carried[i];
        POOLTUNE_UNROLL
        for (int row = 1; row < kRows; ++row) {
          load_row(place.input + offsets_[row], numbers_[row], carried);
          POOLTUNE_UNROLL
          for (int i = 0; i < kLoads; ++i) columns[i] = op_.merge(columns[i], carried[i]);
        }
      } else {
        reduce_any_rows(place.input, columns);
      }
      if constexpr (kRows > 0) {
        prefetcher_.template nibble<kNewLines>();
      } else {
        prefetcher_.template advance<kNewLines>();
      }
      sink_.put(add_to_indices<Op>(reduce_taps(columns), Op::at(place.index)), factor_,
                place.output, place.room);
      place = place.after(1, step);
    } while (--count > 0);
  }

 private:
  HWY_INLINE Indices pattern_vector(i64 number) const {
    return hn::Load(typename Op::IndexTag(), pattern_ + number * Op::kLanes);
  }

  HWY_INLINE void load_row(i64 first, i64 number, State (&row)[kLoads]) const {
    POOLTUNE_UNROLL
    for (int i = 0; i < kLoads; ++i) {
      const i64 from = first + i * Op::kLanes;
      assert(from >= 0 && (kRows == 0 || from + Op::kLanes <= input_size_));
      row[i] = op_.lift(
          kRows > 0 ? Op::load(input_ + from) : Op::load_within(input_ + from, input_size_ - from),
          Op::at(number * row_weight_));
    }
  }

  HWY_INLINE void reduce_any_rows(i64 first, State (&columns)[kLoads]) const {
    POOLTUNE_UNROLL
    for (State& column : columns) column = Op::start(Op::at(0));
    for_each_row(window_, [&](i64 offset, i64 number) POOLTUNE_INLINE {
      State row[kLoads];
      load_row(first + offset, number, row);

      POOLTUNE_UNROLL
      for (int i = 0; i < kLoads; ++i) columns[i] = op_.merge(columns[i], row[i]);
    });
  }

  HWY_INLINE State reduce_taps(const State (&columns)[kLoads]) const {
    if constexpr (kTaps > 0) {
      State taps[kTaps];
      POOLTUNE_UNROLL
      for (int tap = 0; tap < kTaps; ++tap)
        taps[tap] = pick_tap(columns, picks_[tap], extras_[tap]);
      return merge_in_any_order(op_, taps);
    } else {
      State state = pick_tap(columns, pattern_vector(1), pattern_vector(2));
      for (i64 tap = 1; tap < taps_; ++tap) {
        state = merge_in_any_order(
            op_, state,
            pick_tap(columns, pattern_vector(1 + 2 * tap), pattern_vector(2 + 2 * tap)));
      }
      return state;
    }
  }

  static HWY_INLINE State pick_tap(const State (&columns)[kLoads], Indices picks, Indices extra) {
    const typename Op::Tag tag;
    State tap;
    POOLTUNE_UNROLL
    for (int i = 0; i < Op::kParts; ++i) {
      if constexpr (kLoads == 1) {
        tap.part[i] = pick_lanes(tag, columns[0].part[i], picks);
      } else {
        tap.part[i] = pick_lanes(tag, columns[0].part[i], columns[1].part[i], picks);
      }
      if constexpr (!Op::kSelects) tap.part[i] = hn::And(tap.part[i], hn::BitCast(tag, extra));
    }
    return add_to_indices<Op>(tap, extra);
  }

  Op op_;
  Sink<Op> sink_;
  RowWindow window_;
  const typename Op::Element* input_;
  i64 input_size_;
  i64 taps_;
  i64 row_weight_;
  Prefetcher prefetcher_;
  typename Op::Vector row_factor_;
  i64 offsets_[std::max(kRows, 1)] = {};
  i64 numbers_[std::max(kRows, 1)] = {};
  const typename Op::Index* pattern_ = nullptr;
  typename Op::Vector factor_;
  Indices picks_[std::max(kTaps, 1)];
  Indices extras_[std::max(kTaps, 1)];
};

// The part of each row that a band has.
struct StepRange {
  StepRange(const ShufflePlan& plan, const Band& band)
      : first(plan.program.steps().data() + band.column_begin),
        last(plan.program.steps().data() + band.column_end) {
    const bool ends_row = band.column_end == std::ssize(plan.program.steps());
    is_whole = ends_row && band.column_begin == 0;
    end = ends_row ? plan.geometry.output_row : last->output;
  }

  const ShuffleProgram::Step* first;
  const ShuffleProgram::Step* last;
  i64 end;  // in the output row
  bool is_whole;
};

template <class Op, ShuffleShape kShape>
HWY_NOINLINE void sweep_across(const ShufflePlan& plan, const Band& band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  const StepRange steps(plan, band);
  const i64 weight = g.row_weight({});
  // A store may run on into the next line, if that is ours.
  const i64 spill = steps.is_whole ? g.output_row : 0;
  PatternWalk<Op, kShape> walker(plan, band, buffers);
  for_each_line(g, band, [&](Line line, i64 lines_left) POOLTUNE_INLINE {
    walker.prefetching(
        {line.input + steps.first->input, line.output + steps.first->output},
        steps.is_whole ? plan.program.vectors() : 0, [&]() POOLTUNE_INLINE {
          for (const auto* step = steps.first; step != steps.last; ++step) {
            walker.use(*step);
            walker.template walk<false>(
                {line.input + step->input, line.output + step->output,
                 steps.end - step->output + lines_left * spill, line.number * weight + step->index},
                {step->input_advance, step->output_advance, -step->output_advance,
                 step->index_advance},
                step->repeats);
          }
        });
  });
}

// Down a tile of lines for each step, whose pattern then stays in registers.
template <class Op, ShuffleShape kShape>
HWY_NOINLINE void sweep_down(const ShufflePlan& plan, const Band& band, const Buffers& buffers) {
  using Place = typename PatternWalk<Op, kShape>::Place;
  const Geometry& g = plan.geometry;
  const StepRange steps(plan, band);
  const i64 weight = g.row_weight({});
  // A band of single lines is walked from slice to slice instead.
  const bool by_slices = !kShape.carries && band.lines == 1;
  const Line down = by_slices ? Line{g.input_slice, g.output_slice, 0} : band.step;
  const i64 lines = by_slices ? band.slices : band.lines;
  // A store may run on into the next line, if that is ours and not yet written.
  const i64 vectors = plan.program.vectors();
  const i64 spill = vectors == 1 && down.output == g.output_row ? g.output_row : 0;
  const Place next{down.input, down.output, -spill, down.number * weight};
  const i64 tile = vectors == 1 ? lines : plan.tile;
  PatternWalk<Op, kShape> walker(plan, band, buffers);
  Line first = band.first;
  for (i64 slices = by_slices ? 1 : band.slices; slices > 0;
       --slices, first.input += g.input_slice, first.output += g.output_slice) {
    Place top{first.input, first.output, steps.end + (lines - 1) * spill, first.number * weight};
    for (i64 left = lines; left > 0; left -= tile, top = top.after(tile, next)) {
      const i64 count = std::min(tile, left);
      walker.prefetching(top, count * vectors, [&]() POOLTUNE_INLINE {
        for (const auto* step = steps.first; step != steps.last; ++step) {
          walker.use(*step);
          Place place = top.after(1, {step->input, step->output, -step->output, step->index});
          for (i64 repeats = step->repeats;;
               place = place.after(1, {step->input_advance, step->output_advance,
                                       -step->output_advance, step->index_advance})) {
            walker.template walk<kShape.carries>(place, next, count);
            if (--repeats == 0) break;
          }
        }
      });
    }
  }
}

template <class Op, ShuffleShape kShape>
void sweep_shuffled(const ShufflePlan& plan, const Band& band, const Buffers& buffers) {
  (plan.tile == 1 ? sweep_across<Op, kShape> : sweep_down<Op, kShape>)(plan, band, buffers);
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
