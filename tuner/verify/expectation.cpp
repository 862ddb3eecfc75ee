#include "tuner/verify/expectation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"
#include "tuner/verify/dataset.h"

namespace pooltune {
namespace {

// Up to here every output is compared. Past it, a sample keeps the check to seconds.
constexpr i64 kMaxOutputs = i64{1} << 25;
constexpr i64 kMaxTerms = i64{1} << 30;
constexpr i64 kSampledStretches = 64;

std::vector<Expectation::Stretch> choose_stretches(const Problem& problem, const Tensors& tensors) {
  const i64 outputs = tensors.output.elements();
  const i64 affordable = std::min(kMaxOutputs, kMaxTerms / typical_terms(problem));
  if (outputs <= std::max(affordable, kSampledStretches)) return {{0, outputs, 0}};

  const i64 count = std::max<i64>(affordable / 8 / kSampledStretches, 1);
  std::vector<double> centres{0, 1};
  // Where 32-bit offsets, in elements or in bytes, would wrap.
  for (const TensorSpec* tensor : {&tensors.input, &tensors.output}) {
    for (const i64 size : {tensor->elements(), tensor->bytes()}) {
      for (const double wrap : {0x1p31, 0x1p32}) {
        if (wrap < static_cast<double>(size)) centres.push_back(wrap / static_cast<double>(size));
      }
    }
  }
  while (centres.size() < kSampledStretches) {
    centres.push_back(static_cast<double>(random_bits(0, centres.size())) * 0x1p-64);
  }
  std::vector<Expectation::Stretch> stretches;
  for (const double centre : centres) {
    const i64 first = static_cast<i64>(centre * static_cast<double>(outputs)) - count / 2;
    stretches.push_back({std::clamp<i64>(first, 0, outputs - count), count,
                         count * static_cast<i64>(stretches.size())});
  }
  return stretches;
}

struct Precision {
  double roundoff;  // the largest relative error of one rounding
  double tiniest;   // the gap between subnormal numbers
};

Precision precision_of(DType dtype) {
  switch (dtype) {
    case DType::f16:
      return {0x1p-11, 0x1p-24};
    case DType::bf16:
      return {0x1p-8, 0x1p-133};
    case DType::f64:
      return {0x1p-53, 0};
    default:
      return {0x1p-24, 0x1p-149};
  }
}

// How far a right result may lie from the reference's.
class Tolerance {
 public:
  explicit Tolerance(const Problem& problem)
      : output_(precision_of(dtype_of(problem))),
        accumulator_(
            precision_of(dtype_of(problem) == DType::f64 ? DType::f64 : DType::f32).roundoff) {
    // Powers go through a logarithm and an exponential, and a root below 1 magnifies errors.
    const auto* window = std::get_if<WindowProblem>(&problem);
    if (window != nullptr && window->op == WindowOp::lp) {
      accumulator_ *= 16 * std::max(1.0, 1 / window->p);
    }
    // A sample's place takes some six roundings, each as large as the place is, and its value
    // changes by up to twice the magnitude per pixel.
    if (const auto* boxes = std::get_if<RoiAlignProblem>(&problem)) {
      fixed_steps_ += 12 * static_cast<double>(std::max(boxes->images.height, boxes->images.width));
    }
  }

  // Rounding errors of a sum add up like a random walk. The worst case, linear in the number of
  // terms, would let a large window lose a tap unnoticed.
  double of(const reference::Result& result) const {
    if (result.terms == 0 || !std::isfinite(result.value)) return 0;
    const double steps = fixed_steps_ + 2 * std::sqrt(static_cast<double>(result.terms));
    return steps * accumulator_ * result.magnitude + output_.roundoff * std::abs(result.value) +
           output_.tiniest;
  }

 private:
  Precision output_;
  double accumulator_;
  double fixed_steps_ = 8;
};

}  // namespace

Expectation::Expectation(const Problem& problem, const Buffers& inputs)
    : tensors_(tensors_of(problem)), stretches_(choose_stretches(problem, tensors_)) {
  const i64 slots = stretches_.back().slot + stretches_.back().count;
  values_.resize(slots);
  tolerances_.resize(slots);
  indices_.resize(tensors_.indices ? slots : 0);
  const Tolerance tolerance(problem);
  constexpr i64 kMaxChunk = 256;
  const i64 terms = typical_terms(problem);
  const i64 chunk = std::clamp<i64>((1 << 16) / terms, 1, kMaxChunk);
  for (const Stretch& stretch : stretches_) {
#pragma omp parallel for schedule(dynamic, 4) if (stretch.count > (1 << 16) / terms)
    for (i64 done = 0; done < stretch.count; done += chunk) {
      std::array<reference::Result, kMaxChunk> results;
      const i64 count = std::min(chunk, stretch.count - done);
      reference::evaluate(problem, inputs, stretch.first + done, std::span(results).first(count));
      for (i64 i = 0; i < count; ++i) {
        const i64 slot = stretch.slot + done + i;
        values_[slot] = results[i].value;
        tolerances_[slot] = tolerance.of(results[i]);
        if (tensors_.indices) indices_[slot] = results[i].index;
      }
    }
  }
}

i64 Expectation::bytes_for(const Problem& problem) {
  constexpr i64 kPerOutput = 2 * sizeof(double) + sizeof(i64);
  return std::min(tensors_of(problem).output.elements(), kMaxOutputs) * kPerOutput;
}

bool Expectation::accepts(i64 slot, double found) const {
  const double wanted = values_[slot];
  const double tolerance = tolerances_[slot];
  if (found == wanted || std::abs(found - wanted) <= tolerance) {
    return std::isfinite(found) || found == wanted;
  }
  if (std::isnan(wanted)) return std::isnan(found);
  // The type may not hold the value: it saturates, overflows or is a pad value to be rounded.
  return found == reference::round_to(tensors_.output.dtype, wanted - tolerance) ||
         found == reference::round_to(tensors_.output.dtype, wanted + tolerance);
}

std::string Expectation::place_of(i64 position) const {
  std::vector<i64> place;
  i64 pitch = tensors_.output.elements();
  for (const i64 extent : tensors_.output.shape) {
    pitch /= extent;
    place.push_back(position / pitch % extent);
  }
  return fmt::format("[{}]", fmt::join(place, ", "));
}

std::optional<std::string> Expectation::compare(const Stretch& stretch, const void* output,
                                                const void* indices) const {
  for (i64 i = 0; i < stretch.count; ++i) {
    const double found = reference::load_element(tensors_.output.dtype, output, i);
    if (!accepts(stretch.slot + i, found)) {
      return fmt::format("output{} is {:.9g}, not {:.9g}", place_of(stretch.first + i), found,
                         values_[stretch.slot + i]);
    }
  }
  if (indices == nullptr || !tensors_.indices) return std::nullopt;
  const DType index_dtype = tensors_.indices->dtype;
  for (i64 i = 0; i < stretch.count; ++i) {
    const i64 found = reference::load_index(index_dtype, indices, i);
    i64 wanted = indices_[stretch.slot + i];
    if (wanted < 0 && index_dtype == DType::u8) wanted = 255;
    if (found != wanted) {
      return fmt::format("indices{} is {}, not {}", place_of(stretch.first + i), found, wanted);
    }
  }
  return std::nullopt;
}

}  // namespace pooltune
