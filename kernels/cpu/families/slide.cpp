// `slide`: for small, overlapping windows over wide pixels. A few output rows slide along the width
// together and keep their columns' results in registers, so a 3×3 window costs under two loads.

#include <set>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/slide.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/window/share_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

struct Plan : WindowPlan {
  i64 rows;
  i64 unroll;
  i64 span;  // pixels that slide by before the next channels take their turn
};

// What a task is compiled for.
struct Shape {
  int kernel;
  int stride;
  int rows;    // of the output, computed together
  int unroll;  // vectors of channels
};

// One group of output rows.
template <class Op, Shape kShape>
class Slider {
 public:
  using State = typename Op::State;
  static constexpr int kKernel = kShape.kernel;
  static constexpr int kStride = kShape.stride;
  static constexpr int kRows = kShape.rows;
  static constexpr int kUnroll = kShape.unroll;
  static constexpr int kInputRows = (kRows - 1) * kStride + kKernel;

  // `count` of its rows are wanted, from row `first` of a layer of a slice.
  HWY_INLINE Slider(const Plan& plan, const Buffers& buffers, i64 slice, i64 layer, i64 first,
                    i64 count)
      : op_(plan.arithmetic),
        sink_(sink_for(op_, plan, buffers)),
        g_(plan.geometry),
        count_(count),
        channels_(g_.channels),
        output_row_(g_.output_row),
        width_(g_.width.in),
        layer_pitch_(g_.depth.tap_step * g_.height.in * g_.input_row),
        output_(slice * g_.output_slice + (layer * g_.height.out + first) * g_.output_row) {
    const Taps z = g_.depth.run(layer, layer + 1).taps;
    layers_ = z.count;
    input_ = static_cast<const typename Op::Element*>(buffers.input) + slice * g_.input_slice +
             z.first * g_.height.in * g_.input_row;
    const i64 top = first * kStride - g_.height.pad_begin;
    // A row outside the input repeats the nearest inside, which a sum must then leave out.
    inside_begin_ = -top;
    inside_end_ = g_.height.in - top;
    POOLTUNE_UNROLL
    for (int row = 0; row < kInputRows; ++row)
      offsets_[row] = std::clamp<i64>(top + row, 0, g_.height.in - 1) * g_.input_row;
    for (int row = 0; Op::kAverages && row < kRows; ++row) {
      const i64 window = first + std::min<i64>(row, count - 1);
      divisors_[row] =
          g_.divisor != 0
              ? static_cast<double>(g_.divisor)
              : static_cast<double>(z.counted * g_.height.run(window, window + 1).taps.counted);
      inner_factors_[row] = Op::factor(divisors_[row] * g_.column_divisor({.counted = kKernel}));
    }
    // Sliding far, the next need is the next group's rows; sliding a little, the next pixels.
    const bool slides_far = plan.span >= g_.width.out && channels_ > kUnroll * Op::kLanes;
    ahead_ =
        plan.streaming.ahead == 0
            ? 0
            : (slides_far ? kRows * kStride * g_.input_row
                          : round_up(plan.streaming.ahead / 2, plan.span * kStride * channels_));
  }

  // Computes the pixels [begin, end) for the vector at `channel`, and for one `second` after it.
  HWY_INLINE void slide(i64 begin, i64 end, i64 channel, i64 second) const {
    State columns[kKernel][kRows][kUnroll];
    i64 x = begin * kStride - g_.width.pad_begin;
    POOLTUNE_UNROLL
    for (int tap = kStride; tap < kKernel; ++tap)
      reduce_column(x++, channel, second, false, columns[tap]);
    const i64 inner_begin = g_.width.inner_begin;
    const i64 inner_end = g_.width.inner_end;
    for (i64 pixel = begin; pixel < end; ++pixel) {
      POOLTUNE_UNROLL
      for (int tap = 0; tap < kKernel - kStride; ++tap) {
        POOLTUNE_UNROLL
        for (int i = 0; i < kRows * kUnroll; ++i)
          columns[tap][i / kUnroll][i % kUnroll] = columns[tap + kStride][i / kUnroll][i % kUnroll];
      }
      POOLTUNE_UNROLL
      for (int tap = kKernel - kStride; tap < kKernel; ++tap)
        reduce_column(x++, channel, second, ahead_ != 0, columns[tap]);
      const typename Op::Lane* factors = inner_factors_;
      typename Op::Lane border_factors[kRows];
      if (Op::kAverages && HWY_UNLIKELY(pixel < inner_begin || pixel >= inner_end)) {
        const double divisor =
            g_.column_divisor({.counted = std::min(x, g_.width.counted_end) -
                                          std::max(x - kKernel, g_.width.counted_begin)});
        for (int row = 0; row < kRows; ++row)
          border_factors[row] = Op::factor(divisors_[row] * divisor);
        factors = border_factors;
      }
      POOLTUNE_UNROLL
      for (int row = 0; row < kRows; ++row) {
        if (row > 0 && row == count_) break;
        POOLTUNE_UNROLL
        for (int i = 0; i < kUnroll; ++i) {
          State state = columns[0][row][i];
          POOLTUNE_UNROLL
          for (int tap = 1; tap < kKernel; ++tap) state = op_.merge(state, columns[tap][row][i]);
          sink_.put(state, hn::Set(typename Op::Tag(), factors[row]),
                    output_ + row * output_row_ + pixel * channels_ + channel + i * second);
        }
      }
    }
  }

 private:
  HWY_INLINE void reduce_column(i64 x, i64 channel, i64 second, bool prefetches,
                                State (&column)[kRows][kUnroll]) const {
    if (HWY_UNLIKELY(static_cast<u64>(x) >= static_cast<u64>(width_))) {
      POOLTUNE_UNROLL
      for (int i = 0; i < kRows * kUnroll; ++i) column[i / kUnroll][i % kUnroll] = neutral<Op>();
      return;
    }
    POOLTUNE_UNROLL
    for (int i = 0; i < kUnroll; ++i) {
      const typename Op::Element* top = input_ + x * channels_ + channel + i * second;
      State rows[kInputRows];
      POOLTUNE_UNROLL
      for (int row = 0; row < kInputRows; ++row)
        rows[row] = op_.lift(Op::load(top + offsets_[row]), Op::at(0));
      for (i64 left = layers_ - 1; HWY_UNLIKELY(left > 0); --left) {
        top += layer_pitch_;
        POOLTUNE_UNROLL
        for (int row = 0; row < kInputRows; ++row)
          rows[row] = op_.merge(rows[row], op_.lift(Op::load(top + offsets_[row]), Op::at(0)));
      }
      if (prefetches) {
        POOLTUNE_UNROLL
        for (int row = kKernel - kStride; row < kInputRows; ++row)
          prefetch(top, offsets_[row] + ahead_);
      }
      if (!Op::kSelects && (inside_begin_ > 0 || inside_end_ < kInputRows)) {
        POOLTUNE_UNROLL
        for (int row = 0; row < kInputRows; ++row) {
          if (row < inside_begin_ || row >= inside_end_) rows[row] = neutral<Op>();
        }
      }
      POOLTUNE_UNROLL
      for (int row = 0; row < kRows; ++row) column[row][i] = reduce_rows(rows, row);
    }
  }

  // With stride 1, two neighbouring windows start with the rows they share, and the compiler
  // computes those once.
  HWY_INLINE State reduce_rows(const State (&rows)[kInputRows], int window) const {
    const int first = window * kStride;
    const int odd_one = kStride == 1 && window % 2 == 0 ? first : first + kKernel - 1;
    const int shared = odd_one == first ? first + 1 : first;
    State state = rows[shared];
    POOLTUNE_UNROLL
    for (int i = 1; i < kKernel - 1; ++i) state = op_.merge(state, rows[shared + i]);
    return op_.merge(state, rows[odd_one]);
  }

  Op op_;
  Sink<Op> sink_;
  const Geometry& g_;
  i64 count_;
  i64 channels_;
  i64 output_row_;
  i64 width_;
  i64 layer_pitch_;
  i64 output_;
  i64 layers_;
  const typename Op::Element* input_;
  i64 inside_begin_;
  i64 inside_end_;
  i64 ahead_;
  i64 offsets_[kInputRows];
  double divisors_[kRows] = {};
  typename Op::Lane inner_factors_[kRows] = {};
};

// The units are output rows.
template <class Op, Shape kShape>
void slide_rows(const Plan& plan, const Buffers& buffers, i64 begin, i64 end) {
  const Geometry& g = plan.geometry;
  // The last vector of a pixel overlaps the one before it, so it needs no mask.
  const i64 last = g.channels - Op::kLanes;
  for (i64 count = 0; begin < end; begin += count) {
    const i64 plane = begin / g.height.out;
    const i64 first = begin % g.height.out;
    count = std::min({i64{kShape.rows}, g.height.out - first, end - begin});
    const Slider<Op, kShape> slider(plan, buffers, plane / g.depth.out, plane % g.depth.out, first,
                                    count);
    for (i64 pixel = 0; pixel < g.width.out; pixel += plan.span) {
      for (i64 channel = 0; channel < g.channels; channel += kShape.unroll * Op::kLanes) {
        const i64 start = std::min(channel, last);
        slider.slide(pixel, std::min(pixel + plan.span, g.width.out), start,
                     std::min(Op::kLanes, last - start));
      }
    }
  }
}

// The first of each window and stride also serves careful maxima.
constexpr std::array kShapes{Shape{3, 1, 2, 1}, Shape{3, 1, 4, 1}, Shape{3, 1, 4, 2},
                             Shape{3, 2, 2, 1}, Shape{3, 2, 2, 2}, Shape{5, 1, 2, 1}};

bool fits(const Shape& shape, const Geometry& g) {
  const auto axis_fits = [&](const Axis& axis) {
    return !axis.adaptive && axis.kernel == shape.kernel && axis.stride == shape.stride &&
           axis.dilation == 1;
  };
  return axis_fits(g.height) && axis_fits(g.width);
}

// Each variant costs build time, so the larger ones are for f32 with 32 registers.
constexpr bool is_built(const Shape& shape, DType dtype, bool is_fast) {
  if (shape.rows == 2 && shape.unroll == 1) return true;
  return is_fast && (shape.unroll == 1 || (dtype == DType::f32 && kVectorBytes == 64));
}

template <class Op, bool kFast, size_t kIndex = 0>
ShareTask<Plan>* task_for(const Plan& plan) {
  if constexpr (kIndex < kShapes.size() && Op::kParts == 1 && kIsHot<Op>) {
    constexpr Shape kShape = kShapes[kIndex];
    if constexpr (is_built(kShape, Op::kType, kFast)) {
      if (fits(kShape, plan.geometry) &&
          (!kFast || (kShape.rows == plan.rows && kShape.unroll == plan.unroll))) {
        return slide_rows<Op, kShape>;
      }
    }
    return task_for<Op, kFast, kIndex + 1>(plan);
  }
  return nullptr;
}

struct ChooseTask {
  static constexpr bool kTakesBytes = true;
  static constexpr bool kTakesRare = false;

  template <class Op>
  static Watched<ShareTask<Plan>> with(const Plan& plan) {
    if constexpr (kNeedsWatch<Op>)
      return {task_for<Op, true>(plan), task_for<typename Op::Careful, false>(plan)};
    return {task_for<Op, true>(plan)};
  }
};

Arithmetic arithmetic_for(const WindowProblem& problem, const Geometry& geometry) {
  return arithmetic_of(
      problem, {.chain = geometry.taps(), .takes_bytes = geometry.channels >= kVectorBytes});
}

std::optional<WindowOffer> offer(const WindowProblem& problem, const Geometry& geometry) {
  const Arithmetic arithmetic = arithmetic_for(problem, geometry);
  const i64 lanes = lanes_of(arithmetic);
  if (!is_hot(arithmetic) || problem.indices != IndexKind::none || geometry.channels < lanes ||
      problem.has_empty_window()) {
    return std::nullopt;
  }
  std::set<std::pair<i64, i64>> built;
  for (const Shape& shape : kShapes) {
    if (fits(shape, geometry) && is_built(shape, problem.dtype, true) &&
        (shape.unroll == 1 || geometry.channels > lanes)) {
      built.emplace(shape.rows, shape.unroll);
    }
  }
  if (built.empty()) return std::nullopt;
  Parameter span{"span", {1}};
  for (const i64 pixels : {4, 16, 4096}) {
    if (span.values.back() < geometry.width.out) span.values.push_back(pixels);
  }
  // Pixels a multiple of 1 KiB apart crowd into a few sets of the first-level cache.
  const bool crowds =
      geometry.channels * size_of(problem.dtype) % 1024 == 0 && geometry.width.out > 8;
  const bool is_dense = geometry.width.stride == 1;
  return WindowOffer{
      {.space = {{{"rows", {2, 4}}, span, {"unroll", {1, 2}}},
                 [built](const Settings& settings) {
                   return built.contains({settings.at("rows"), settings.at("unroll")});
                 }},
       .preferred = {{"rows", is_dense && !crowds ? 4 : 2},
                     {"span", is_dense && !crowds ? 4096 : 4},
                     {"unroll",
                      geometry.channels % (2 * lanes) == 0 || geometry.channels < 2 * lanes ? 2
                                                                                            : 1}},
       .fitness = 64},
      geometry.output_rows(),
      true,
      geometry.channels % lanes == 0};
}

std::unique_ptr<Kernel> prepare(const WindowProblem& problem, const Geometry& geometry,
                                const Settings& settings) {
  Plan plan{{geometry, arithmetic_for(problem, geometry), settings},
            settings.at("rows"),
            settings.at("unroll"),
            settings.at("span")};
  plan.streaming = Streaming(settings, problem.dtype, 0);
  plan.span = std::min(plan.span, geometry.width.out);
  return make_share_kernel<ChooseTask>(plan, settings, geometry.output_rows());
}

}  // namespace

Family slide_family() { return window_family("slide", {"rows", "span", "unroll"}, offer, prepare); }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(slide_family)
}  // namespace pooltune::cpu
#endif
