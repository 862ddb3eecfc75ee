#include "tuner/verify/dataset.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/base/float_state.h"
#include "kernels/base/overloaded.h"
#include "kernels/problem/accuracy.h"
#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"
#include "tuner/verify/precision.h"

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
    if (dataset == Dataset::lowest) return real(lowest);
    if (dataset == Dataset::ties) return real(lowest + draws.below(3));
    if (dataset == Dataset::scaled) return static_cast<double>(lowest + 255 - draws.below(3));
    return static_cast<double>(lowest + draws.below(256));
  }
  if (dataset == Dataset::ties) return draws.one_of({-3, -2, -1});
  const Precision precision = precision_of(dtype);
  if (dataset == Dataset::minus_infinity) return -kInfinity;
  if (dataset == Dataset::lowest) return -precision.largest;
  const double value = draws.between(-1, 1);
  if (dataset == Dataset::subnormal) return value * (precision.tiniest / precision.roundoff / 4);
  if (dataset != Dataset::scaled) return value;
  const i64 doublings = dtype == DType::f16 ? 12 : 40;
  return std::ldexp(value, static_cast<int>(draws.below(2 * doublings + 1) - doublings));
}

// Values to sprinkle over the common ones.
std::vector<double> rare_values(DType dtype, const Accuracy& accuracy, Dataset dataset) {
  if (!is_float(dtype)) return {};
  if (dataset == Dataset::nans) return {kNan, -kNan};
  if (dataset == Dataset::ties) return {0.0, -0.0};
  if (dataset == Dataset::scaled && accuracy.kind != Accuracy::Kind::blend)
    return {kInfinity, -kInfinity};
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

void generate(const Operand& operand, const Points& image, Dataset dataset, void* data) {
  Draws draws(static_cast<u64>(dataset));
  for (i64 i = 0, count = operand.elements(); i < count; ++i) {
    const i64 extent = i % 2 == 0 ? image.height : image.width;
    double place = draws.between(-0.75, static_cast<double>(extent) - 0.25);
    if (dataset == Dataset::ties) place = std::round(2 * place) / 2;
    if (dataset == Dataset::scaled && draws.below(4) == 0)
      place = hostile_coordinate(draws, extent);
    reference::store_element(operand.dtype, data, i, place);
  }
}

// As a detector's proposals: sides spread evenly in the logarithm, from 2 pixels to half the image.
void generate(const Operand& operand, const Boxes& boxes, Dataset dataset, void* data) {
  Draws draws(static_cast<u64>(dataset));
  for (i64 roi = 0; roi < operand.shape[0]; ++roi) {
    std::array<double, 5> box{static_cast<double>(draws.below(std::max<i64>(boxes.images, 1)))};
    const double size = draws.unit();
    for (const int axis : {0, 1}) {
      const auto extent = static_cast<double>(axis == 0 ? boxes.width : boxes.height);
      const double side = 2 * std::pow(std::max(extent / 4, 1.0), size) * draws.between(0.7, 1.4);
      const double stray = dataset == Dataset::random || is_uniform(dataset) ? 0 : side;
      const double start = draws.between(-stray, std::max(extent - side, 0.0) + stray);
      box[1 + axis] = start / boxes.scale;
      box[3 + axis] = (start + side) / boxes.scale;
    }
    if (dataset == Dataset::scaled && draws.below(3) == 0) {
      box[3 + draws.below(2)] = draws.one_of({kNan, kInfinity, -kInfinity, 1e30, 1e9, -7.3});
    }
    for (i64 i = 0; i < 5; ++i) {
      reference::store_element(operand.dtype, data, roi * 5 + i, box[i]);
    }
  }
}

// Offsets are run-time data, so all datasets but the timed one cut the same rows differently.
void generate(const Operand& /*operand*/, const Offsets& given, Dataset dataset, void* data) {
  std::vector<i64> offsets = given.values();
  if (dataset != Dataset::random && offsets.size() > 2) {
    Draws draws(static_cast<u64>(dataset));
    const double skew = dataset == Dataset::scaled ? 8 : 1;
    std::generate(offsets.begin() + 1, offsets.end() - 1, [&] {
      return static_cast<i64>(std::pow(draws.unit(), skew) * static_cast<double>(offsets.back()));
    });
    std::sort(offsets.begin(), offsets.end());
  }
  std::copy(offsets.begin(), offsets.end(), static_cast<i64*>(data));
}

// Fills `count` elements with the dataset's common values.
void fill_with_values(DType dtype, Dataset dataset, i64 count, std::byte* data) {
  Draws draws(static_cast<u64>(dataset));
  const i64 pool_size = count < 1 << 16 || is_uniform(dataset) ? 1 << 10 : 1 << 16;
  std::vector<std::byte> pool(pool_size * size_of(dtype));
  for (i64 i = 0; i < pool_size; ++i)
    reference::store_element(dtype, pool.data(), i, common_value(dtype, dataset, draws));
  const auto fill = size_of(dtype) == 1   ? fill_from_pool<1>
                    : size_of(dtype) == 2 ? fill_from_pool<2>
                    : size_of(dtype) == 4 ? fill_from_pool<4>
                                          : fill_from_pool<8>;
  fill(pool, static_cast<u64>(dataset) + 1, count, data);
}

void generate_values(const Operand& operand, const Accuracy& accuracy, Dataset dataset,
                     void* data) {
  const i64 count = operand.elements();
  if (count == 0) return;
  fill_with_values(operand.dtype, dataset, count, static_cast<std::byte*>(data));
  const std::vector<double> rare = rare_values(operand.dtype, accuracy, dataset);
  Draws draws(~static_cast<u64>(dataset));
  for (i64 left = rare.empty() ? 0 : count / (4 * accuracy.typical_terms + 1) + 2; left > 0;
       --left) {
    reference::store_element(operand.dtype, data, draws.below(count), rare[left % rare.size()]);
  }
}

// Covers all that the first, the middle and the last output are made of, and what lies between.
void plant_windows(const Problem& problem, i64 outputs, Dataset dataset, const Buffers& host) {
  const DType dtype = dtype_of(problem);
  for (const i64 output : {i64{0}, outputs / 2, outputs - 1}) {
    reference::Result result;
    reference::evaluate(problem, host, output, {&result, 1});
    if (result.first_source > result.last_source) continue;
    fill_with_values(dtype, dataset, result.last_source - result.first_source + 1,
                     host.as<std::byte>(Role::input) + result.first_source * size_of(dtype));
  }
}

}  // namespace

std::string_view name_of(Dataset dataset) {
  constexpr std::array kNames{"random",   "tied",          "widely scaled", "NaN-laden",
                              "all −inf", "lowest finite", "subnormal"};
  return kNames[static_cast<size_t>(dataset)];
}

bool applies_to(const Problem& problem, Dataset dataset) {
  if (dataset == Dataset::minus_infinity && accuracy_of(problem).kind == Accuracy::Kind::blend)
    return false;
  return is_float(dtype_of(problem)) ||
         (dataset != Dataset::minus_infinity && dataset != Dataset::subnormal);
}

void generate_inputs(const Problem& problem, Dataset dataset, const Buffers& host) {
  const DefaultFloatState state;
  const Accuracy accuracy = accuracy_of(problem);
  const Operands operands = operands_of(problem);
  const i64 outputs = operands[Role::output].elements();
  // Kernels may take a slow path for such values, so a large problem gets only some windows of
  // them.
  constexpr i64 kMostUniformTerms = 1 << 20;
  const bool is_planted =
      is_uniform(dataset) && outputs > kMostUniformTerms / accuracy.typical_terms;
  for (const Operand& operand : operands) {
    if (operand.is_written()) continue;
    void* data = host[operand.role];
    std::visit(
        Overloaded{[&](const Values&) {
                     generate_values(operand, accuracy, is_planted ? Dataset::random : dataset,
                                     data);
                   },
                   [&](const Indices&) { std::memset(data, 0, operand.bytes()); },
                   [&](const auto& contents) { generate(operand, contents, dataset, data); }},
        operand.contents);
  }
  if (is_planted) plant_windows(problem, outputs, dataset, host);
}

}  // namespace pooltune
