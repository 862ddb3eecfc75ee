// What bilinear_sample and roi_align compute at one place, for a few vectors of channels.
//
// An output is `items` (images or boxes) × `places` (points or bins) × channels. A Sampler is moved
// to an item and then a place, and blends from a Source, which knows how the pixels are laid out.

#if defined(POOLTUNE_CPU_SAMPLING_SAMPLERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SAMPLING_SAMPLERS_INL_H
#undef POOLTUNE_CPU_SAMPLING_SAMPLERS_INL_H
#else
#define POOLTUNE_CPU_SAMPLING_SAMPLERS_INL_H
#endif

#include <span>

#include "kernels/cpu/sampling/box_axis.h"
#include "kernels/cpu/simd/reducers-inl.h"
#include "kernels/problem/problem.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// A row or a column, as a number of pixels from the image's start, and its weight.
template <class Lane>
struct Tap {
  i64 pixel;
  Lane weight;
};

template <class Lane>
using TapSpan = std::span<const Tap<Lane>>;

// The weighted sum over all crossings of `rows` and `columns`.
template <class Lane, int kCount, class Source, class Vector>
HWY_INLINE void blend(const Source& source, TapSpan<Lane> rows, TapSpan<Lane> columns,
                      Vector (&sums)[kCount]) {
  const hn::ScalableTag<Lane> tag;
  POOLTUNE_UNROLL
  for (Vector& sum : sums) sum = hn::Zero(tag);
  for (const Tap<Lane>& row : rows) {
    Vector line[kCount];
    POOLTUNE_UNROLL
    for (Vector& sum : line) sum = hn::Zero(tag);
    for (const Tap<Lane>& column : columns) {
      POOLTUNE_UNROLL
      for (int i = 0; i < kCount; ++i) {
        line[i] = hn::MulAdd(source.load(row.pixel + column.pixel, i), hn::Set(tag, column.weight),
                             line[i]);
      }
    }
    POOLTUNE_UNROLL
    for (int i = 0; i < kCount; ++i)
      sums[i] = hn::MulAdd(line[i], hn::Set(tag, row.weight), sums[i]);
  }
}

struct SamplingShape {
  Images images;
  i64 items;
  i64 places;
  i64 scratch_bytes;  // per Sampler
};

inline SamplingShape shape_of(const BilinearProblem& problem) {
  return {problem.images, problem.images.batch, problem.points, 0};
}

inline SamplingShape shape_of(const RoiAlignProblem& problem) {
  const Images& images = problem.images;
  // Each bin has a header, and two taps per sample.
  const i64 taps = problem.out_height * (1 + 2 * BoxAxis::most_inside(problem, images.height)) +
                   problem.out_width * (1 + 2 * BoxAxis::most_inside(problem, images.width));
  return {images, problem.rois, problem.out_height * problem.out_width,
          round_up(taps * static_cast<i64>(sizeof(Tap<double>)), 256)};
}

template <class Kind, class Lane>
class Sampler;

template <class Lane>
class Sampler<BilinearProblem, Lane> {
 public:
  Sampler(const BilinearProblem& problem, const Buffers& buffers, void* /*scratch*/)
      : all_(buffers.as<const Lane>(Role::coordinates)),
        points_(problem.points),
        width_(problem.images.width),
        max_y_(problem.max_y),
        max_x_(problem.max_x) {}

  i64 image_of(i64 item) const { return item; }
  void move_to_item(i64 item) { coordinates_ = all_ + item * points_ * 2; }

  HWY_INLINE void move_to_place(i64 place) {
    row_count_ = neighbours(coordinates_[2 * place], max_y_, width_, rows_);
    column_count_ = neighbours(coordinates_[2 * place + 1], max_x_, 1, columns_);
  }

  template <class Source, class Vector, int kCount>
  HWY_INLINE void sample(const Source& source, Vector (&results)[kCount]) const {
    // The common case is told apart so that its loops unroll.
    if (HWY_LIKELY(row_count_ + column_count_ == 4))
      return blend<Lane>(source, rows_, columns_, results);
    blend<Lane>(source, {rows_, row_count_}, {columns_, column_count_}, results);
  }

 private:
  // Those of ⌊place⌋ and ⌊place⌋ + 1 that lie in [0, last].
  static HWY_INLINE size_t neighbours(double place, i64 last, i64 pitch, Tap<Lane> (&taps)[2]) {
    if (!(place >= -1 && place < static_cast<double>(last + 1))) return 0;
    const i64 low = place < 0 ? -1 : static_cast<i64>(place);
    const double fraction = place - static_cast<double>(low);
    taps[1] = {(low + 1) * pitch, static_cast<Lane>(fraction)};
    taps[0] = low < 0 ? taps[1] : Tap<Lane>{low * pitch, static_cast<Lane>(1 - fraction)};
    return low < 0 || low == last ? 1 : 2;
  }

  const Lane* all_;
  const Lane* coordinates_ = nullptr;
  i64 points_;
  i64 width_;
  i64 max_y_;
  i64 max_x_;
  Tap<Lane> rows_[2] = {};
  Tap<Lane> columns_[2] = {};
  size_t row_count_ = 0;
  size_t column_count_ = 0;
};

// An average is linear, so a bin's samples are merged into one weight per row and per column: g×g
// samples then cost about (g + 1)² loads, not 4g².
template <class Lane>
class Sampler<RoiAlignProblem, Lane> {
 public:
  Sampler(const RoiAlignProblem& problem, const Buffers& buffers, void* scratch)
      : problem_(problem),
        boxes_(buffers.as<const Lane>(Role::boxes)),
        bins_(static_cast<Bin*>(scratch)),
        is_max_(problem.reduce == RoiReduction::max) {}

  i64 image_of(i64 item) const { return has_image(item) ? static_cast<i64>(boxes_[item * 5]) : 0; }

  void move_to_item(i64 item) {
    const Images& images = problem_.images;
    const Lane* box = boxes_ + item * 5;
    const double top = has_image(item) ? box[2] : std::numeric_limits<double>::quiet_NaN();
    auto* taps = reinterpret_cast<Tap<Lane>*>(bins_ + problem_.out_height + problem_.out_width);
    taps = list_taps({problem_, top, box[4], problem_.out_height, images.height}, images.height,
                     images.width, {bins_, static_cast<size_t>(problem_.out_height)}, taps);
    list_taps({problem_, box[1], box[3], problem_.out_width, images.width}, images.width, 1,
              {bins_ + problem_.out_height, static_cast<size_t>(problem_.out_width)}, taps);
    place_ = row_ = column_ = 0;
  }

  HWY_INLINE void move_to_place(i64 place) {
    column_ += place - std::exchange(place_, place);
    for (; column_ >= problem_.out_width; column_ -= problem_.out_width) ++row_;
  }

  template <class Source, class Vector, int kCount>
  HWY_INLINE void sample(const Source& source, Vector (&results)[kCount]) const {
    const Bin& rows = bins_[row_];
    const Bin& columns = bins_[problem_.out_height + column_];
    if (is_max_) return largest_sample(source, rows, columns, results);
    blend<Lane>(source, {rows.taps, rows.count}, {columns.taps, columns.count}, results);
  }

 private:
  struct Bin {
    const Tap<Lane>* taps;
    size_t count : 63;
    size_t is_whole : 1;  // it has samples, and none is outside the image
  };
  static_assert(sizeof(Bin) == sizeof(Tap<double>));

  bool has_image(i64 item) const {
    return boxes_[item * 5] >= 0 && boxes_[item * 5] < static_cast<double>(problem_.images.batch);
  }

  Tap<Lane>* list_taps(const BoxAxis& axis, i64 extent, i64 pitch, std::span<Bin> bins,
                       Tap<Lane>* next) const {
    const double share = is_max_ ? 1 : 1 / axis.samples();
    for (size_t bin = 0; bin < bins.size(); ++bin) {
      Tap<Lane>* const first = next;
      double inside = 0;
      const auto add = [&](i64 position, double weight) {
        for (i64 back = 1; !is_max_ && back <= std::min<i64>(2, next - first); ++back) {
          if (next[-back].pixel != position * pitch) continue;
          next[-back].weight += static_cast<Lane>(weight * share);
          return;
        }
        *next++ = {position * pitch, static_cast<Lane>(weight * share)};
      };
      axis.for_each_inside(static_cast<i64>(bin), [&](double place) {
        const auto low = static_cast<i64>(place);
        // Between two pixels, the largest sample is the first or the last.
        if (is_max_ && next - first >= 4 && next[-4].pixel == low * pitch) next -= 2;
        add(low, 1 - (place - static_cast<double>(low)));
        add(std::min(low + 1, extent - 1), place - static_cast<double>(low));
        ++inside;
      });
      bins[bin] = {first, static_cast<size_t>(next - first),
                   inside > 0 && inside == axis.samples()};
    }
    return next;
  }

  template <class Source, class Vector, int kCount>
  static HWY_INLINE void largest_sample(const Source& source, const Bin& rows, const Bin& columns,
                                        Vector (&results)[kCount]) {
    using Op = Maximum<DType::f32, Lane, true>;
    // A sample outside the image is 0.
    POOLTUNE_UNROLL
    for (Vector& result : results) {
      result =
          rows.is_whole && columns.is_whole ? neutral<Op>().part[0] : hn::Zero(typename Op::Tag());
    }
    for (size_t row = 0; row < rows.count; row += 2) {
      for (size_t column = 0; column < columns.count; column += 2) {
        Vector samples[kCount];
        blend<Lane>(source, {rows.taps + row, 2}, {columns.taps + column, 2}, samples);
        POOLTUNE_UNROLL
        for (int i = 0; i < kCount; ++i) results[i] = Op::merge({results[i]}, {samples[i]}).part[0];
      }
    }
  }

  RoiAlignProblem problem_;
  const Lane* boxes_;
  Bin* bins_;
  bool is_max_;
  // Places are visited in rising order, which saves a division for each.
  i64 place_ = 0;
  i64 row_ = 0;
  i64 column_ = 0;
};

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
