#include "tuner/verify/dataset.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/base/overloaded.h"
#include "kernels/reference/elements.h"

namespace pooltune {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

class Draws {
 public:
  explicit Draws(u64 seed) : seed_(seed) {}
  double unit() { return static_cast<double>(random_bits(seed_, next_++) >> 11U) * 0x1p-53; }
  double between(double low, double high) { return low + (high - low) * unit(); }
  i64 below(i64 limit) { return static_cast<i64>(random_bits(seed_, next_++) % limit); }
  double one_of(std::initializer_list<double> values) {
    return values.begin()[below(ssize(values))];
  }

 private:
  static i64 ssize(std::initializer_list<double> values) { return static_cast<i64>(values.size()); }

  u64 seed_;
  u64 next_ = 0;
};

double common_value(DType dtype, Dataset dataset, Draws& draws) {
  if (!is_float(dtype)) {
    const i64 lowest = dtype == DType::i8 ? -128 : 0;
    if (dataset == Dataset::ties) return static_cast<double>(lowest + draws.below(3));
    if (dataset == Dataset::scaled) return static_cast<double>(lowest + 255 - draws.below(3));
    return static_cast<double>(lowest + draws.below(256));
  }
  if (dataset == Dataset::ties) return draws.one_of({-3, -2, -1});
  const double value = draws.between(-1, 1);
  if (dataset != Dataset::scaled) return value;
  const i64 doublings = dtype == DType::f16 ? 12 : 40;
  return std::ldexp(value, static_cast<int>(draws.below(2 * doublings + 1) - doublings));
}

// Values to sprinkle over the common ones.
std::vector<double> rare_values(const Problem& problem, Dataset dataset) {
  if (!is_float(dtype_of(problem))) return {};
  if (dataset == Dataset::nans) return {kNan, -kNan};
  if (dataset == Dataset::ties) return {0.0, -0.0};
  // A sample weighs its neighbours, and what a weight of 0 makes of infinity is not specified.
  const bool samples = std::holds_alternative<BilinearProblem>(problem) ||
                       std::holds_alternative<RoiAlignProblem>(problem);
  if (dataset == Dataset::scaled && !samples) return {kInfinity, -kInfinity};
  return {};
}

// Encoding is slow, so elements are picked from a pool that is encoded once.
template <size_t kSize>
void fill_from_pool(const std::vector<std::byte>& pool, u64 seed, i64 count, std::byte* data) {
  const u64 mask = pool.size() / kSize - 1;
#pragma omp parallel for if (count > 1 << 18)
  for (i64 first = 0; first < count; first += 4) {
    u64 bits = random_bits(seed, first);
    for (i64 i = first; i < std::min(first + 4, count); ++i, bits >>= 16U) {
      std::memcpy(data + i * kSize, &pool[(bits & mask) * kSize], kSize);
    }
  }
}

double hostile_coordinate(Draws& draws, i64 extent) {
  const auto edge = static_cast<double>(extent);
  return draws.one_of({kNan, kInfinity, -kInfinity, 1e30, -1e30, 3e9, -1, -0.5, 0, edge - 1, edge});
}

void generate_points(const BilinearProblem& problem, Dataset dataset, void* second) {
  const Images& images = problem.images;
  Draws draws(static_cast<u64>(dataset));
  for (i64 i = 0; i < images.batch * problem.points * 2; ++i) {
    const i64 extent = i % 2 == 0 ? images.height : images.width;
    double place = draws.between(-0.75, static_cast<double>(extent) - 0.25);
    if (dataset == Dataset::ties) place = std::round(2 * place) / 2;
    if (dataset == Dataset::scaled && draws.below(4) == 0)
      place = hostile_coordinate(draws, extent);
    reference::store_element(images.coordinate_dtype(), second, i, place);
  }
}

// As a detector's proposals: sides spread evenly in the logarithm, from 2 pixels to half the image.
void generate_boxes(const RoiAlignProblem& problem, Dataset dataset, void* second) {
  const Images& images = problem.images;
  Draws draws(static_cast<u64>(dataset));
  for (i64 roi = 0; roi < problem.rois; ++roi) {
    std::array<double, 5> box{static_cast<double>(draws.below(std::max<i64>(images.batch, 1)))};
    const double size = draws.unit();
    for (const int axis : {0, 1}) {
      const auto extent = static_cast<double>(axis == 0 ? images.width : images.height);
      const double side = 2 * std::pow(std::max(extent / 4, 1.0), size) * draws.between(0.7, 1.4);
      const double stray = dataset == Dataset::random ? 0 : side;
      const double start = draws.between(-stray, std::max(extent - side, 0.0) + stray);
      box[1 + axis] = start / problem.spatial_scale;
      box[3 + axis] = (start + side) / problem.spatial_scale;
    }
    if (dataset == Dataset::scaled && draws.below(3) == 0) {
      box[3 + draws.below(2)] = draws.one_of({kNan, kInfinity, -kInfinity, 1e30, 1e9, -7.3});
    }
    for (i64 i = 0; i < 5; ++i) {
      reference::store_element(images.coordinate_dtype(), second, roi * 5 + i, box[i]);
    }
  }
}

// Offsets are run-time data, so all datasets but the timed one cut the same rows differently.
void generate_offsets(const SequenceProblem& problem, Dataset dataset, void* second) {
  std::vector<i64> offsets = problem.offsets.values();
  if (dataset != Dataset::random && offsets.size() > 2) {
    Draws draws(static_cast<u64>(dataset));
    const double skew = dataset == Dataset::scaled ? 8 : 1;
    std::generate(offsets.begin() + 1, offsets.end() - 1, [&] {
      return static_cast<i64>(std::pow(draws.unit(), skew) * static_cast<double>(offsets.back()));
    });
    std::sort(offsets.begin(), offsets.end());
  }
  std::copy(offsets.begin(), offsets.end(), static_cast<i64*>(second));
}

}  // namespace

std::string_view name_of(Dataset dataset) {
  constexpr std::array kNames{"random", "tied", "widely scaled", "NaN-laden"};
  return kNames[static_cast<size_t>(dataset)];
}

i64 typical_terms(const Problem& problem) {
  return std::visit(Overloaded{[](const WindowProblem& window) { return window.max_taps(); },
                               [](const SequenceProblem& sequence) {
                                 return 1 + sequence.offsets.rows() /
                                                std::max<i64>(sequence.offsets.sequences(), 1);
                               },
                               [](const BilinearProblem&) { return i64{4}; },
                               [](const RoiAlignProblem&) { return i64{128}; }},
                    problem);
}

void generate_input(const Problem& problem, Dataset dataset, void* input) {
  const DType dtype = dtype_of(problem);
  const i64 count = tensors_of(problem).input.elements();
  if (count == 0) return;
  Draws draws(static_cast<u64>(dataset));
  const i64 pool_size = count < 1 << 16 ? 1 << 10 : 1 << 16;
  std::vector<std::byte> pool(pool_size * size_of(dtype));
  for (i64 i = 0; i < pool_size; ++i) {
    reference::store_element(dtype, pool.data(), i, common_value(dtype, dataset, draws));
  }
  const auto fill = size_of(dtype) == 1   ? fill_from_pool<1>
                    : size_of(dtype) == 2 ? fill_from_pool<2>
                    : size_of(dtype) == 4 ? fill_from_pool<4>
                                          : fill_from_pool<8>;
  fill(pool, static_cast<u64>(dataset) + 1, count, static_cast<std::byte*>(input));

  const std::vector<double> rare = rare_values(problem, dataset);
  if (rare.empty()) return;
  for (i64 left = count / (4 * typical_terms(problem) + 1) + 2; left > 0; --left) {
    reference::store_element(dtype, input, draws.below(count), rare[left % rare.size()]);
  }
}

void generate_second_input(const Problem& problem, Dataset dataset, void* second) {
  std::visit(
      Overloaded{[](const WindowProblem&) {},
                 [&](const SequenceProblem& kind) { generate_offsets(kind, dataset, second); },
                 [&](const BilinearProblem& kind) { generate_points(kind, dataset, second); },
                 [&](const RoiAlignProblem& kind) { generate_boxes(kind, dataset, second); }},
      problem);
}

}  // namespace pooltune
