// `shuffle`: for channels-first and other narrow pixels. Contiguous loads reduce a window's rows
// first; lane shuffles then line up the taps along the width. The shuffles come from a table, so
// one loop serves every stride, dilation, padding and adaptive window, and borders cost nothing.

#include "kernels/cpu/window/shuffle_program.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/shuffle.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

using Step = ShuffleProgram::Step;

struct Plan : WindowPlan {
  i64 vectors;
  ShuffleProgram program;
};

// One band's lines. `kRows` and `kTaps` are a window's rows and taps per row, or 0 for any number.
template <class Op, int kVectors, int kRows, int kTaps>
class LineReducer {
 public:
  using State = typename Op::State;
  using Element = typename Op::Element;

  HWY_INLINE LineReducer(const Plan& plan, const Band& band, const Buffers& buffers)
      : op_(plan.arithmetic),
        sink_(op_, plan.arithmetic, buffers.output, buffers.indices),
        window_(band.window),
        input_(static_cast<const Element*>(buffers.input)),
        input_size_(plan.geometry.input_size),
        taps_(plan.geometry.width.max_taps()),
        row_weight_(plan.geometry.row_weight({})),
        first_step_(plan.program.steps().data() + band.column_begin),
        end_step_(plan.program.steps().data() + band.column_end),
        factor_(hn::Set(typename Op::Tag(), Op::factor(band.window.divisor))) {
    if constexpr (kRows > 0) {
      int row = 0;
      for_each_row(window_, [&](i64 offset, i64 number) POOLTUNE_INLINE {
        offsets_[row] = offset;
        numbers_[row++] = number;
      });
    }
  }

  // Stores stop at `output_end`.
  HWY_INLINE void reduce(Line line, i64 output_end) const {
    for (const Step* step = first_step_; step != end_step_; ++step) {
      State columns[kVectors];
      reduce_rows(line.input + step->input, line.number, columns);
      const auto* pattern = reinterpret_cast<const typename Op::Index*>(step->pattern);
      State state = pick_tap(columns, pattern + Op::kLanes);
      const auto add_tap = [&](i64 tap) POOLTUNE_INLINE {
        state =
            merge_in_any_order(op_, state, pick_tap(columns, pattern + (1 + 2 * tap) * Op::kLanes));
      };
      if constexpr (kTaps > 0) {
        POOLTUNE_UNROLL
        for (i64 tap = 1; tap < kTaps; ++tap) add_tap(tap);
      } else {
        for (i64 tap = 1; tap < taps_; ++tap) add_tap(tap);
      }
      const auto column_factor =
          hn::BitCast(typename Op::Tag(), hn::Load(typename Op::IndexTag(), pattern));
      const i64 output = line.output + step->output;
      sink_.put(add_to_indices<Op>(state, Op::at(step->index)), hn::Mul(factor_, column_factor),
                output, output_end - output);
    }
  }

 private:
  HWY_INLINE void reduce_rows(i64 first, i64 first_number, State (&columns)[kVectors]) const {
    const auto where = [&](i64 number) POOLTUNE_INLINE {
      return Op::at((first_number + number) * row_weight_);
    };
    if constexpr (kRows > 0) {
      POOLTUNE_UNROLL
      for (int i = 0; i < kVectors; ++i) {
        const Element* top = input_ + first + i * Op::kLanes;
        columns[i] = op_.lift(Op::load(top), where(0));
        POOLTUNE_UNROLL
        for (int row = 1; row < kRows; ++row) {
          columns[i] =
              op_.merge(columns[i], op_.lift(Op::load(top + offsets_[row]), where(numbers_[row])));
        }
      }
    } else {
      POOLTUNE_UNROLL
      for (State& column : columns) column = Op::start(where(0));
      for_each_row(window_, [&](i64 offset, i64 number) POOLTUNE_INLINE {
        POOLTUNE_UNROLL
        for (int i = 0; i < kVectors; ++i) {
          const i64 from = first + offset + i * Op::kLanes;
          columns[i] = op_.merge(
              columns[i],
              op_.lift(Op::load_within(input_ + from, input_size_ - from), where(number)));
        }
      });
    }
  }

  static HWY_INLINE State pick_tap(const State (&columns)[kVectors],
                                   const typename Op::Index* pattern) {
    const typename Op::Tag tag;
    const auto picks = hn::Load(typename Op::IndexTag(), pattern);
    const auto extra = hn::Load(typename Op::IndexTag(), pattern + Op::kLanes);
    State tap;
    POOLTUNE_UNROLL
    for (int i = 0; i < Op::kParts; ++i) {
      if constexpr (kVectors == 1) {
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
  const Element* input_;
  i64 input_size_;
  i64 taps_;
  i64 row_weight_;
  const Step* first_step_;
  const Step* end_step_;
  typename Op::Vector factor_;
  i64 offsets_[std::max(kRows, 1)] = {};
  i64 numbers_[std::max(kRows, 1)] = {};
};

template <class Op, int kVectors, int kRows, int kTaps>
HWY_NOINLINE void sweep_lines(const Plan& plan, const Band& band, const Buffers& buffers) {
  const Geometry& g = plan.geometry;
  const std::vector<Step>& steps = plan.program.steps();
  const bool ends_row = band.column_end == std::ssize(steps);
  const i64 row_end = ends_row ? g.output_row : steps[band.column_end].output;
  // A store may run on into the next line, if that is ours to overwrite.
  const i64 spill = ends_row && band.column_begin == 0 ? g.output_row : 0;
  const LineReducer<Op, kVectors, kRows, kTaps> reducer(plan, band, buffers);
  for_each_line(g, band, [&](Line line, i64 lines_left) POOLTUNE_INLINE {
    reducer.reduce(line, line.output + row_end + lines_left * spill);
  });
}

template <class Op>
void sweep_any(const Plan& plan, const Band& band, const Buffers& buffers) {
  if constexpr (kIsHot<Op>) {
    if (plan.vectors == 1) return sweep_lines<Op, 1, 0, 0>(plan, band, buffers);
  }
  sweep_lines<Op, 2, 0, 0>(plan, band, buffers);
}

// For windows of at most `kRows` rows. A border has one fewer, as a rule.
template <class Op, int kVectors, int kRows, int kTaps>
void sweep_fixed(const Plan& plan, const Band& band, const Buffers& buffers) {
  const i64 rows = band.window.layers * band.window.rows;
  constexpr int kBorderRows = kRows % 3 == 0 ? kRows / 3 * 2 : kRows;
  if (rows != kRows && rows != kBorderRows) return sweep_any<Op>(plan, band, buffers);
  // Loads run past the end of a short row, which the tensor's last rows cannot afford.
  const Geometry& g = plan.geometry;
  const i64 overrun = kVectors * Op::kLanes - g.input_row;
  const auto fixed = rows == kRows ? sweep_lines<Op, kVectors, kRows, kTaps>
                                   : sweep_lines<Op, kVectors, kBorderRows, kTaps>;
  if (end_of_inputs(g, band) + overrun <= g.input_size) return fixed(plan, band, buffers);
  const auto [safe, rest] = split_band(g, band);
  if (safe.lines > 0) sweep_fixed<Op, kVectors, kRows, kTaps>(plan, safe, buffers);
  sweep_any<Op>(plan, rest, buffers);
}

struct Sweeps {
  static constexpr bool kTakesBytes = false;

  template <class Op>
  static Sweep<Plan>* general() {
    return sweep_any<Op>;
  }

  // The windows that nearly all models use.
  template <class Op>
  static Sweep<Plan>* best(const Plan& plan) {
    const auto is = [&](i64 vectors, i64 rows, i64 taps) {
      return plan.vectors == vectors && plan.geometry.row_taps() == rows &&
             plan.geometry.width.max_taps() == taps;
    };
    if (is(2, 2, 2)) return sweep_fixed<Op, 2, 2, 2>;
    if (is(2, 3, 3)) return sweep_fixed<Op, 2, 3, 3>;
    if (is(1, 3, 3)) return sweep_fixed<Op, 1, 3, 3>;
    if constexpr (!Op::kIndexed) {
      if (is(2, 1, 2)) return sweep_fixed<Op, 2, 1, 2>;
      if (is(2, 1, 3)) return sweep_fixed<Op, 2, 1, 3>;
      if (is(2, 1, 4)) return sweep_fixed<Op, 2, 1, 4>;
      if (is(2, 4, 2)) return sweep_fixed<Op, 2, 4, 2>;
    }
    return sweep_any<Op>;
  }
};

struct ChooseFactor {
  static constexpr bool kTakesBytes = false;

  template <class Op>
  static auto with() -> double (*)(double) {
    return [](double divisor) -> double { return Op::factor(divisor); };
  }
};

Arithmetic arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_of(problem, {.chain = geometry.row_taps() + geometry.width.max_taps()});
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  const i64 lanes = lanes_of(arithmetic);
  // An adaptive window's tap numbers depend on its own width, which the table does not hold.
  if (geometry.channels >= lanes || problem.has_empty_window() ||
      (geometry.counts_taps && geometry.width.adaptive)) {
    return std::nullopt;
  }
  const i64 single = is_hot(arithmetic) ? ShuffleProgram::outputs_per_step(geometry, lanes, 1) : 0;
  const i64 paired = ShuffleProgram::outputs_per_step(geometry, lanes, 2);
  if (paired == 0) return std::nullopt;
  Parameter vectors{"vectors", {2}};
  if (2 * single > paired) vectors.values = {1, 2};
  return WindowOffer{{.space = {{vectors, slices_parameter(geometry)}},
                      .preferred = {{"vectors", 4 * single > 3 * paired ? 1 : 2},
                                    {"slices", preferred_slices(geometry)}},
                      .fitness = paired > geometry.channels && paired * 4 >= lanes ? 60 : 25},
                     geometry.output_rows() * ceil_div(geometry.output_row, lanes)};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const WindowPlan window{geometry, arithmetic_for(problem, geometry)};
  const i64 vectors = settings.at("vectors");
  Plan plan{window, vectors,
            ShuffleProgram(window, lanes_of(window.arithmetic), vectors,
                           ReducerSwitch<ChooseFactor>::call(window.arithmetic))};
  const i64 steps = std::ssize(plan.program.steps());
  return make_sweep_kernel<Sweeps>(std::move(plan), settings, steps);
}

}  // namespace

Family shuffle_family() { return window_family("shuffle", {"slices", "vectors"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(shuffle_family)
}  // namespace pooltune::cpu
#endif
