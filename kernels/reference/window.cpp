#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"
#include "kernels/reference/summation.h"

namespace pooltune::reference {
namespace {

__extension__ using i128 = __int128;
using Point = std::array<i64, 3>;

// One window along one axis. Taps [begin, end) of its `size` are inside the input.
struct Extent {
  i64 start = 0;
  i64 size = 0;
  i64 begin = 0;
  i64 end = 0;
  i64 counted = 0;
};

Extent extent_of(const Axis& axis, i64 window) {
  if (axis.adaptive) {
    const auto start = static_cast<i64>(i128{window} * axis.in / axis.out);
    const auto last = static_cast<i64>((i128{window + 1} * axis.in - 1) / axis.out);
    const i64 size = last - start + 1;
    return {start, size, 0, size, size};
  }
  const i64 start = window * axis.stride - axis.pad_begin;
  const auto taps_before = [&](i64 position) {
    return position <= start ? 0
                             : std::min(axis.kernel, (position - start - 1) / axis.dilation + 1);
  };
  return {start, axis.kernel, taps_before(0), taps_before(axis.in),
          taps_before(axis.counted_end) - taps_before(axis.counted_begin)};
}

// Walks the output in memory order, and reduces the window it stands on.
class Cursor {
 public:
  Cursor(const WindowProblem& problem, const void* input, i64 position)
      : problem_(problem), input_(input), last_(problem.layout == Layout::channels_last) {
    const auto take = [&](i64 extent) {
      return std::exchange(position, position / extent) % extent;
    };
    if (last_) channel_ = take(problem.channels);
    for (int axis = 2; axis >= 0; --axis) move_to(axis, take(problem.axes[axis].out));
    if (!last_) channel_ = take(problem.channels);
    image_ = position;
  }

  void advance() {
    if (last_ && step_channel()) return;
    for (int axis = 2; axis >= 0; --axis) {
      const bool wraps = window_[axis] + 1 == problem_.axes[axis].out;
      move_to(axis, wraps ? 0 : window_[axis] + 1);
      if (!wraps) return;
    }
    if (last_ || !step_channel()) ++image_;
  }

  Result reduce() const {
    Result result = problem_.op == WindowOp::max
                        ? maximum()
                        : (problem_.op == WindowOp::average ? average() : norm());
    const auto& [z, y, x] = extents_;
    if (z.begin < z.end && y.begin < y.end && x.begin < x.end) {
      result.note_source(source_of({z.begin, y.begin, x.begin}));
      result.note_source(source_of({z.end - 1, y.end - 1, x.end - 1}));
    }
    return result;
  }

 private:
  void move_to(int axis, i64 window) {
    window_[axis] = window;
    extents_[axis] = extent_of(problem_.axes[axis], window);
  }

  bool step_channel() {
    if (++channel_ == problem_.channels) channel_ = 0;
    return channel_ != 0;
  }

  i64 position_of(int axis, i64 tap) const {
    return extents_[axis].start + tap * problem_.axes[axis].dilation;
  }

  i64 plane_offset(const Point& tap) const {
    const auto& [depth, height, width] = problem_.axes;
    return (position_of(0, tap[0]) * height.in + position_of(1, tap[1])) * width.in +
           position_of(2, tap[2]);
  }

  i64 origin() const {
    const i64 plane = problem_.input_plane();
    return image_ * problem_.channels * plane + channel_ * (last_ ? 1 : plane);
  }
  i64 pitch() const { return last_ ? problem_.channels : 1; }
  i64 source_of(const Point& tap) const { return origin() + plane_offset(tap) * pitch(); }

  template <class Visit>
  void for_each_tap(Visit visit) const {
    const i64 start = origin();
    const i64 step = pitch();
    for (i64 z = extents_[0].begin; z < extents_[0].end; ++z) {
      for (i64 y = extents_[1].begin; y < extents_[1].end; ++y) {
        for (i64 x = extents_[2].begin; x < extents_[2].end; ++x) {
          const Point tap{z, y, x};
          visit(load_element(problem_.dtype, input_, start + plane_offset(tap) * step), tap);
        }
      }
    }
  }

  i64 index_of(const Point& tap) const {
    const auto& [depth, height, width] = problem_.axes;
    const i64 planes_before = (image_ * problem_.channels + channel_) * problem_.input_plane();
    switch (problem_.indices) {
      case IndexKind::none:
        return -1;
      case IndexKind::plane:
        return plane_offset(tap);
      case IndexKind::window:
        return (tap[0] * extents_[1].size + tap[1]) * extents_[2].size + tap[2];
      case IndexKind::tensor:
        return planes_before + plane_offset(tap);
      case IndexKind::tensor_column_major:
        break;
    }
    return planes_before +
           (position_of(2, tap[2]) * height.in + position_of(1, tap[1])) * depth.in +
           position_of(0, tap[0]);
  }

  Result maximum() const {
    double best = -std::numeric_limits<double>::infinity();
    bool has_nan = false;
    for_each_tap([&](double value, const Point&) {
      best = std::max(best, value);
      has_nan |= std::isnan(value);
    });
    Result result{.value = has_nan ? std::numeric_limits<double>::quiet_NaN() : best};
    if (problem_.indices == IndexKind::none) return result;
    for_each_tap([&](double value, const Point& tap) {
      if (result.index < 0 && (has_nan ? std::isnan(value) : value == best)) {
        result.index = index_of(tap);
        result.value = value;  // which of two zeros it is
      }
    });
    return result;
  }

  Result average() const {
    double divisor = 1;
    for (const Extent& extent : extents_) divisor *= static_cast<double>(extent.counted);
    if (problem_.divisor != 0) divisor = static_cast<double>(problem_.divisor);
    const Result mean = quotient_of_sum(
        [&](const auto& add) { for_each_tap([&](double value, const Point&) { add(value); }); },
        divisor);
    if (mean.terms == 0) return {};
    if (is_float(problem_.dtype)) return mean;
    return {problem_.rounding == Rounding::half_away ? std::round(mean.value)
                                                     : std::nearbyint(mean.value)};
  }

  // Scaled by the largest value, so that no power overflows or vanishes when p is large.
  Result norm() const {
    double largest = 0;
    i64 terms = 0;
    for_each_tap([&](double value, const Point&) {
      if (std::isnan(value) || std::abs(value) > largest) largest = std::abs(value);
      ++terms;
    });
    if (largest == 0 || !std::isfinite(largest)) return {largest};
    const auto powers = [&](const auto& add) {
      for_each_tap([&](double value, const Point&) {
        const double ratio = std::abs(value) / largest;
        add(problem_.p == 2 ? ratio * ratio : std::pow(ratio, problem_.p));
      });
    };
    const double value = largest * std::pow(quotient_of_sum(powers, 1).value, 1 / problem_.p);
    return {value, value, terms};
  }

  const WindowProblem& problem_;
  const void* input_;
  bool last_;
  i64 image_ = 0;
  i64 channel_ = 0;
  Point window_{};
  std::array<Extent, 3> extents_{};
};

}  // namespace

void evaluate(const WindowProblem& problem, const Buffers& buffers, i64 first,
              std::span<Result> results) {
  Cursor cursor(problem, buffers[Role::input], first);
  for (Result& result : results) {
    result = cursor.reduce();
    cursor.advance();
  }
}

}  // namespace pooltune::reference
