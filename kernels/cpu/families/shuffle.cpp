// `shuffle`: for channels-first and other narrow pixels. Contiguous loads reduce a window's rows
// first; lane shuffles then line up the taps along the width. The shuffles come from a table, so
// one loop serves every stride, dilation, padding and adaptive window, and borders cost nothing.
//
//   two loads    a b c d | e f g h     the window's rows, already reduced
//   tap 0        a b d f               one shuffle a tap; here kernel 3, stride 2 and padding 1,
//   tap 1        b c e g               where the first window repeats a tap that it has
//   tap 2        b d f h               merging the taps gives a vector of outputs
//
// window/shuffle_program.h works out the shuffles, and window/shuffle_sweep-inl.h runs them.

#include "kernels/cpu/window/shuffle_program.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/shuffle.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/shuffle_sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

using Plan = ShufflePlan;

// Steps that load one vector a row are built only for the lanes that gain most from them.
constexpr bool has_single_loads(DType dtype, i64 lane_bytes) {
  return dtype == DType::f32 || lane_bytes == 2;
}

template <class Op>
void sweep_any(const Plan& plan, const Band& band, const Buffers& buffers) {
  if constexpr (kIsHot<Op> && has_single_loads(Op::kType, sizeof(typename Op::Lane))) {
    if (plan.loads == 1) return sweep_shuffled<Op, ShuffleShape{1}>(plan, band, buffers);
  }
  sweep_shuffled<Op, ShuffleShape{2}>(plan, band, buffers);
}

template <class Op, ShuffleShape kShape>
void sweep_fixed(const Plan& plan, const Band& band, const Buffers& buffers) {
  // Windows of three rows are padded as a rule, and then have two at the border.
  constexpr ShuffleShape kBorder =
      kShape.rows == 3 ? ShuffleShape{kShape.loads, 2, kShape.taps} : kShape;
  const i64 rows = band.window.layers * band.window.rows;
  if (rows != kShape.rows && rows != kBorder.rows) return sweep_any<Op>(plan, band, buffers);
  // Loads run past the end of a short row, which the tensor's last rows cannot afford.
  const Geometry& g = plan.geometry;
  if (end_of_inputs(g, band) + kShape.loads * Op::kLanes - g.input_row <= g.input_size) {
    return (rows == kShape.rows ? sweep_shuffled<Op, kShape>
                                : sweep_shuffled<Op, kBorder>)(plan, band, buffers);
  }
  const auto [safe, rest] = split_band(g, band);
  if (safe.lines > 0) sweep_fixed<Op, kShape>(plan, safe, buffers);
  sweep_any<Op>(plan, rest, buffers);
}

template <class Op, ShuffleShape... kShapes>
Sweep<Plan>* first_that_fits(const Geometry& g, i64 loads, Sweep<Plan>* otherwise) {
  const bool shares_a_row = g.depth.max_taps() == 1 && !g.height.adaptive &&
                            g.height.dilation == 1 && g.height.stride + 1 == g.height.max_taps();
  for (const auto& [shape, sweep] : {std::pair(kShapes, &sweep_fixed<Op, kShapes>)...}) {
    if (shape.loads == loads && shape.rows == g.row_taps() && shape.taps == g.width.max_taps() &&
        (!shape.carries || shares_a_row)) {
      return sweep;
    }
  }
  return otherwise;
}

struct Sweeps {
  static constexpr Packing kPacking = kShuffledPacking;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static Sweep<Plan>* general(const Plan& /*plan*/) {
    return sweep_any<Op>;
  }

  template <class Op>
  static Sweep<Plan>* best(const Plan& plan) {
    Sweep<Plan>* sweep = unrolled<Op>(plan.geometry, plan.loads);
    return sweep != nullptr ? sweep : sweep_any<Op>;
  }

  // The windows that nearly all models use; null for others. Each costs build time, so f32 has the
  // most.
  template <class Op>
  static Sweep<Plan>* unrolled(const Geometry& geometry, i64 loads) {
    using Shape = ShuffleShape;
    Sweep<Plan>* sweep = nullptr;
    if constexpr (has_single_loads(Op::kType, sizeof(typename Op::Lane)))
      sweep = first_that_fits<Op, Shape{1, 3, 3}, Shape{2, 3, 3}>(geometry, loads, sweep);
    if constexpr (has_single_loads(Op::kType, sizeof(typename Op::Lane)) && !Op::kIndexed) {
      sweep = first_that_fits<Op, Shape{1, 2, 2}, Shape{1, 4, 2}, Shape{2, 4, 2}, Shape{2, 1, 2},
                              Shape{2, 1, 3}, Shape{2, 1, 4}>(geometry, loads, sweep);
    }
    if constexpr (!Op::kIndexed)
      sweep = first_that_fits<Op, Shape{2, 3, 3, true}>(geometry, loads, sweep);
    if constexpr (!Op::kIndexed || Op::kType == DType::f32)
      sweep = first_that_fits<Op, Shape{2, 2, 2}>(geometry, loads, sweep);
    return sweep;
  }
};

std::optional<Arithmetic> arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_in<Sweeps>(
      demands_of(problem, {.chain = geometry.row_taps() + geometry.width.max_taps()}));
}

template <class Op>
double factor_of(double divisor) {
  return hn::GetLane(Op::factor(divisor));
}

Effort effort_of(const Geometry& geometry, const Arithmetic& arithmetic, double steps_per_row,
                 i64 preferred_loads) {
  constexpr double kCyclesPerWalk = 12;
  constexpr double kCyclesPerUnrolledPick = 0.3;
  constexpr double kCyclesPerLoopedStep = 3;  // and one for each row and pick
  const double steps = real(geometry.output_rows()) * steps_per_row;
  const double walks =
      geometry.height.out == 1 ? 0 : real(geometry.slices * geometry.depth.out) * steps_per_row;
  const double rows = real(geometry.row_taps());
  const double picks =
      steps * real(geometry.width.max_taps()) * (arithmetic.reduction == Reduction::argmax ? 2 : 1);
  bool is_unrolled = false;
  with_reducer<Sweeps>(arithmetic, [&]<class Op>() {
    if constexpr (kIsHot<Op>)
      is_unrolled = Sweeps::unrolled<Op>(geometry, preferred_loads) != nullptr;
  });
  const double loads = steps * rows * real(preferred_loads);
  const double loops =
      is_unrolled ? kCyclesPerUnrolledPick * picks : picks + steps * (rows + kCyclesPerLoopedStep);
  return {.loads = kUnalignedLoad * loads,
          .merges = loads + picks,
          .stores = steps,
          .overhead = kCyclesPerWalk * walks + loops};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const std::optional<Arithmetic> found = arithmetic_for(problem, geometry);
  if (!found) return std::nullopt;
  const Arithmetic& arithmetic = *found;
  const i64 lanes = lanes_of(arithmetic);
  // An adaptive window's tap numbers depend on its own width, which the table does not hold.
  if (geometry.channels >= lanes || problem.has_empty_window() ||
      (geometry.counts_taps && geometry.width.adaptive)) {
    return std::nullopt;
  }
  const i64 single = has_single_loads(problem.dtype, arithmetic.lane_bytes) && is_hot(arithmetic)
                         ? ShuffleProgram::outputs_per_step(geometry, lanes, 1)
                         : 0;
  const i64 paired = ShuffleProgram::outputs_per_step(geometry, lanes, 2);
  if (paired == 0) return std::nullopt;
  Parameter loads{"loads", {2}};
  if (2 * single > paired) loads.values = {1, 2};
  const auto steps_for = [&](i64 outputs) { return vectors_for(geometry.output_row, outputs); };
  const i64 preferred_loads = loads.values.size() > 1 && geometry.row_taps() > 1 &&
                                      steps_for(single) < 1.4 * steps_for(paired)
                                  ? 1
                                  : 2;
  const double steps_per_row = steps_for(preferred_loads == 1 ? single : paired);

  // Walking across suits long rows; short ones would spend their time fetching patterns.
  const Parameter tile = tile_parameter(geometry);
  i64 preferred_tile = tile.values.back();
  if (steps_per_row > 1 && preferred_tile > 16 && geometry.height.out > 16) preferred_tile = 16;
  if (steps_per_row > 8 && (preferred_tile < 16 || geometry.row_taps() == 1)) preferred_tile = 1;
  const Effort effort = effort_of(geometry, arithmetic, steps_per_row, preferred_loads);
  return WindowOffer{
      {.space = {{loads, tile}},
       .preferred = {{"loads", preferred_loads}, {"tile", preferred_tile}}},
      effort.cycles(arithmetic) +
          band_cycles(geometry, preferred_tile / (geometry.depth.out * geometry.height.out)),
      geometry.output_rows() * ceil_div(geometry.output_row, 64 * lanes),
      geometry.height.out > 8 && preferred_tile > 1 ? Prefetches::always
                                                    : Prefetches::from_last_cache,
      can_bypass(geometry, problem.dtype, ShuffleProgram::fills_vectors(geometry, lanes))};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const WindowPlan window{geometry, arithmetic_for(problem, geometry).value(), settings};
  const i64 loads = settings.at("loads");
  const i64 tile = settings.at("tile");
  double (*factor)(double) = nullptr;
  with_reducer<Sweeps>(window.arithmetic, [&]<class Op>() { factor = factor_of<Op>; });
  Plan plan{window, loads, tile,
            ShuffleProgram(window, lanes_of(window.arithmetic), loads, factor)};
  // With one step to a row, a walk down the rows is in memory order.
  plan.lookahead =
      Lookahead(window, plan.program.vectors(), tile > 1 && plan.program.vectors() > 1 ? tile : 0);

  const i64 steps = std::ssize(plan.program.steps());
  return make_sweep_kernel<Sweeps>(
      std::move(plan), settings, steps,
      ShuffleProgram::fills_vectors(geometry, lanes_of(window.arithmetic)));
}

}  // namespace

Family shuffle_family() { return window_family("shuffle", {"loads", "tile"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(shuffle_family)
}  // namespace pooltune::cpu
#endif
