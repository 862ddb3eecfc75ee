#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"

namespace pooltune::reference {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();

// Weights add up to 1 at most, but for rounding, which must not carry a blend past the largest
// value.
void add_weighted(double& blend, double term) {
  const bool is_finite = std::isfinite(blend) && std::isfinite(term);
  blend = is_finite ? std::clamp(blend + term, -kLargest, kLargest) : blend + term;
}

// An element of a [items, channels, places] or [items, places, channels] output.
struct OutputElement {
  i64 item;
  i64 channel;
  i64 place;

  OutputElement(const Images& images, i64 places, i64 position)
      : item(position / (images.channels * places)) {
    const bool last = images.layout == Layout::channels_last;
    channel = (last ? position : position / places) % images.channels;
    place = (last ? position / images.channels : position) % places;
  }
};

// One channel of one image.
struct Plane {
  const Images& images;
  const void* input;
  i64 image;
  i64 channel;

  // The magnitude leaves the weight out: a kernel's error in a small weight is absolute.
  void add(Result& sum, double y, double x, double weight) const {
    const i64 pixel = static_cast<i64>(y) * images.width + static_cast<i64>(x);
    const i64 pixels = images.height * images.width;
    const i64 position = images.layout == Layout::channels_last
                             ? (image * pixels + pixel) * images.channels + channel
                             : (image * images.channels + channel) * pixels + pixel;
    const double value = load_element(images.dtype, input, position);
    add_weighted(sum.value, weight * value);
    sum.magnitude = std::min(sum.magnitude + std::abs(value) / 2, kLargest);
    sum.note_source(position);
    ++sum.terms;
  }
};

Result sample_unclamped(const BilinearProblem& problem, const Plane& plane, double y, double x) {
  Result sum;
  for (const double row : {std::floor(y), std::floor(y) + 1}) {
    for (const double column : {std::floor(x), std::floor(x) + 1}) {
      if (row >= 0 && row <= real(problem.max_y) && column >= 0 && column <= real(problem.max_x)) {
        plane.add(sum, row, column, (1 - std::abs(y - row)) * (1 - std::abs(x - column)));
      }
    }
  }
  return sum;
}

Result sample_clamped(const Plane& plane, double y, double x) {
  const double last_row = real(plane.images.height - 1);
  const double last_column = real(plane.images.width - 1);
  y = std::clamp(y, 0.0, last_row);
  x = std::clamp(x, 0.0, last_column);
  Result sum;
  for (const double row : {std::floor(y), std::floor(y) + 1}) {
    for (const double column : {std::floor(x), std::floor(x) + 1}) {
      plane.add(sum, std::min(row, last_row), std::min(column, last_column),
                (1 - std::abs(y - row)) * (1 - std::abs(x - column)));
    }
  }
  return sum;
}

// The samples of one bin along one axis. Between two pixels a sample is linear in its place, so of
// the evenly spaced ones there the first and the last have the same mean, and maximum, as all.
struct BinSamples {
  struct Sample {
    double place;
    double stands_for;
  };

  void add_inside(double place) {
    ++inside;
    const size_t size = kept.size();
    if (size < 2 || std::floor(kept[size - 2].place) != std::floor(place))
      return kept.push_back({place, 1});
    kept[size - 1] = {place, kept[size - 2].stands_for += 0.5};
  }

  double count = 0;
  double inside = 0;
  std::vector<Sample> kept;
};

BinSamples samples_of(const RoiAlignProblem& problem, double low, double high, i64 bins, i64 bin,
                      i64 extent) {
  const double shift = problem.aligned ? 0.5 : 0;
  const double start = low * problem.spatial_scale - shift;
  double size = high * problem.spatial_scale - shift - start;
  if (!problem.aligned) size = std::max(size, 1.0);
  if (!std::isfinite(size)) return {};
  const double bin_size = size / real(bins);
  BinSamples samples;
  samples.count = problem.sampling_ratio > 0 ? real(problem.sampling_ratio)
                                             : std::max(std::ceil(bin_size), 0.0);
  const double step = bin_size / samples.count;
  const double origin = start + real(bin) * bin_size;
  // A box may be any size. Adaptive samples are over half a pixel apart, so only so many can fall
  // into the image, and the loop starts just before the first of them.
  double first = 0;
  double tried = samples.count;
  if (problem.sampling_ratio == 0 && samples.count > 1) {
    first = std::max(0.0, std::floor((-1 - origin) / step) - 1);
    tried = std::min(samples.count - first, 2 * real(extent) + 8);
  }
  for (i64 i = 0; real(i) < tried; ++i) {
    const double place = origin + (first + real(i) + 0.5) * step;
    if (place >= -1 && place <= real(extent)) samples.add_inside(place);
  }
  return samples;
}

Result reduce_bin(const RoiAlignProblem& problem, const Plane& plane, const BinSamples& rows,
                  const BinSamples& columns) {
  if (rows.inside == 0 || columns.inside == 0) return {};
  const double count = rows.count * columns.count;
  const bool all_inside = rows.inside * columns.inside == count;
  const bool is_max = problem.reduce == RoiReduction::max;
  Result bin{.value = is_max && all_inside ? -std::numeric_limits<double>::infinity() : 0};
  for (const BinSamples::Sample& y : rows.kept) {
    for (const BinSamples::Sample& x : columns.kept) {
      const Result sample = sample_clamped(plane, y.place, x.place);
      bin.note_source(sample.first_source);
      bin.note_source(sample.last_source);
      if (is_max) {
        if (std::isnan(sample.value) || sample.value > bin.value) bin.value = sample.value;
        bin.magnitude = std::max(bin.magnitude, sample.magnitude);
        bin.terms = sample.terms;
      } else {
        const double samples = y.stands_for * x.stands_for;
        add_weighted(bin.value, sample.value / (count / samples));
        bin.magnitude = std::min(bin.magnitude + sample.magnitude / (count / samples), kLargest);
        bin.terms += static_cast<i64>(real(sample.terms) * samples);
      }
    }
  }
  return bin;
}

Result align(const RoiAlignProblem& problem, const Buffers& buffers, i64 position) {
  const Images& images = problem.images;
  const OutputElement element(images, problem.out_height * problem.out_width, position);
  std::array<double, 5> box{};
  for (i64 i = 0; i < 5; ++i) {
    box[i] = load_element(images.coordinate_dtype(), buffers[Role::boxes], element.item * 5 + i);
    if (!std::isfinite(box[i])) return {};
  }
  if (box[0] < 0 || box[0] >= real(images.batch)) return {};
  return reduce_bin(problem,
                    {images, buffers[Role::input], static_cast<i64>(box[0]), element.channel},
                    samples_of(problem, box[2], box[4], problem.out_height,
                               element.place / problem.out_width, images.height),
                    samples_of(problem, box[1], box[3], problem.out_width,
                               element.place % problem.out_width, images.width));
}

}  // namespace

void evaluate(const BilinearProblem& problem, const Buffers& buffers, i64 first,
              std::span<Result> results) {
  const Images& images = problem.images;
  for (Result& result : results) {
    const OutputElement element(images, problem.points, first++);
    const i64 point = element.item * problem.points + element.place;
    result = sample_unclamped(
        problem, {images, buffers[Role::input], element.item, element.channel},
        load_element(images.coordinate_dtype(), buffers[Role::coordinates], 2 * point),
        load_element(images.coordinate_dtype(), buffers[Role::coordinates], 2 * point + 1));
  }
}

void evaluate(const RoiAlignProblem& problem, const Buffers& buffers, i64 first,
              std::span<Result> results) {
  for (Result& result : results) result = align(problem, buffers, first++);
}

}  // namespace pooltune::reference
