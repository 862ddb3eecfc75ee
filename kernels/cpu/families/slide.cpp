// `slide`: for small, overlapping windows over wide pixels. A few output rows slide along the width
// together. Their input rows are read once, in memory order, and the last columns' results wait in
// a ring in the first-level cache, so a 3×3 window costs under two loads from further away.
//
//                x−2  x−1   x
//   input rows    ·    ·    █     Only column x is loaded. It is reduced for each of the group's
//                 ·    ·    █     output rows, merged with the two columns that wait in the ring,
//                 ·    ·    █     and then takes the place of the older one.
//   ring         [kept][kept] ──▶ the window that ends at x
//
// The loops are in window/slider-inl.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/slide.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/slider-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

// A unit is the same output row of `plan.layers` layers.
template <class Op, SlideShape kShape>
void slide_rows(const SlidePlan& plan, const Buffers& buffers, i64 begin, i64 end) {
  const Geometry& g = plan.geometry;
  constexpr i64 kMostChannels = Slider<Op, kShape>::kVectors * Op::kLanes;
  const i64 channels =
      round_up(ceil_div(g.channels, ceil_div(g.channels, kMostChannels)), Op::kLanes);

  for (i64 count = 0; begin < end; begin += count) {
    const i64 first_plane = begin / g.height.out * plan.layers;
    const i64 first = begin % g.height.out;
    count = std::min({i64{kShape.rows}, g.height.out - first, end - begin});
    for (i64 plane = first_plane; plane < first_plane + plan.layers; ++plane) {
      const Slider<Op, kShape> slider(plan, buffers, plane / g.depth.out, plane % g.depth.out,
                                      first, count);

      for (i64 channel = 0; channel < g.channels; channel += channels)
        slider.slide(channel, std::min(channel + channels, g.channels));
    }
  }
}

// The first of each window and stride also serves careful maxima.
constexpr std::array kShapes{SlideShape{3, 1, 2}, SlideShape{3, 1, 4}, SlideShape{3, 2, 2},
                             SlideShape{3, 2, 4}, SlideShape{5, 1, 4}};

bool fits(const SlideShape& shape, const Geometry& g) {
  const auto axis_fits = [&](const Axis& axis) {
    return !axis.adaptive && axis.kernel == shape.kernel && axis.stride == shape.stride &&
           axis.dilation == 1;
  };
  return axis_fits(g.height) && axis_fits(g.width);
}

template <class Op, bool kFast, size_t kIndex = 0>
ShareTask<SlidePlan>* task_for(const SlidePlan& plan) {
  if constexpr (kIndex < kShapes.size()) {
    constexpr SlideShape kShape = kShapes[kIndex];
    if constexpr (kFast || kIndex == 0 || kShapes[kIndex - 1].rows >= kShape.rows) {
      if (fits(kShape, plan.geometry) && (!kFast || kShape.rows == plan.rows))
        return slide_rows<Op, kShape>;
    }
    return task_for<Op, kFast, kIndex + 1>(plan);
  }
  return nullptr;
}

struct Tasks {
  static constexpr Packing kPacking = Packing::pairs;
  static constexpr bool kTakesRare = false;
  // Each reducer costs build time. Left out are indices of other types than f32, and 8-bit sums too
  // long for 16 bits.
  template <class Op>
  static constexpr bool kTakes = kIsHot<Op> && (Op::kIndexed ? Op::kType == DType::f32
                                                             : sizeof(typename Op::Element) > 1 ||
                                                                   sizeof(typename Op::Lane) < 4);

  template <class Op>
  static ShareTask<SlidePlan>* general(const SlidePlan& plan) {
    return task_for<Op, false>(plan);
  }

  template <class Op>
  static ShareTask<SlidePlan>* best(const SlidePlan& plan) {
    return task_for<Op, true>(plan);
  }
};

std::optional<Arithmetic> arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  const i64 chain =
      geometry.depth.max_taps() + geometry.height.max_taps() + geometry.width.max_taps();
  return arithmetic_in<Tasks>(demands_of(problem, {.chain = chain}));
}

Effort effort_of(const Geometry& geometry, i64 lanes, i64 group) {
  constexpr double kCyclesPerRingStore = 0.5;
  constexpr double kCyclesPerGroup = 150;
  const WalkedAxis& width = geometry.width;
  const double groups = real(geometry.slices * geometry.depth.out) *
                        vectors_for(geometry.height.out, group) *
                        vectors_for(geometry.channels, lanes);
  const double columns = groups * real((width.out - 1) * width.stride + width.kernel);
  const double loads =
      columns * real(((group - 1) * width.stride + width.kernel) * geometry.depth.max_taps());
  const double outputs = groups * real(width.out * group);
  return {.loads = loads * (geometry.channels % lanes == 0 ? 1 : kStraddlingLoad),
          .merges = loads + outputs * real(width.kernel),
          .stores = outputs,
          .overhead = kCyclesPerRingStore * columns * real(group) +
                      kCyclesPerGroup * groups / vectors_for(geometry.channels, lanes)};
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const std::optional<Arithmetic> arithmetic = arithmetic_for(problem, geometry);
  if (!arithmetic) return std::nullopt;
  const i64 lanes = lanes_of(*arithmetic);
  if (geometry.channels < lanes || problem.has_empty_window()) {
    return std::nullopt;
  }
  Parameter rows{"rows", {}};
  for (const SlideShape& shape : kShapes) {
    if (fits(shape, geometry)) rows.values.push_back(shape.rows);
  }
  if (rows.values.empty()) return std::nullopt;
  const i64 group = geometry.height.out > 2 && geometry.width.stride == 1 ? 4 : rows.values.front();
  const Effort effort = effort_of(geometry, lanes, group);
  return WindowOffer{{.space = {{rows}}, .preferred = {{"rows", group}}},
                     effort.cycles(*arithmetic),
                     geometry.output_rows(),
                     Prefetches::from_memory,
                     geometry.channels % lanes == 0};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  const WalkedAxis& depth = geometry.depth;
  const bool shares_layers = depth.max_taps() * depth.out > depth.in &&
                             geometry.slices * geometry.height.out >= 4 * settings.at("threads");
  const SlidePlan plan{{geometry, arithmetic_for(problem, geometry).value(), settings},
                       settings.at("rows"),
                       shares_layers ? depth.out : 1};

  return make_share_kernel<Tasks>(plan, settings, geometry.output_rows() / plan.layers);
}

}  // namespace

Family slide_family() { return window_family("slide", {"rows"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(slide_family)
}  // namespace pooltune::cpu
#endif
