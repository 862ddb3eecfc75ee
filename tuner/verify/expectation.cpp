#include "tuner/verify/expectation.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "kernels/base/float_state.h"
#include "kernels/problem/accuracy.h"
#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"
#include "tuner/verify/host_view.h"
#include "tuner/verify/precision.h"

namespace pooltune {
namespace {

// How far a right result may lie from the reference's.
double tolerance_of(const reference::Result& result, const Accuracy& accuracy, DType dtype) {
  if (result.terms == 0 || !std::isfinite(result.value)) return 0;
  const Precision output = precision_of(dtype);
  const Precision accumulator = precision_of(dtype == DType::f64 ? DType::f64 : DType::f32);
  // A product that is subnormal is off by up to half the gap, however small it is.
  const double underflow =
      result.magnitude < 0x1p-100 ? real(result.terms) * accumulator.tiniest : 0;
  return accuracy.roundings(result.terms) * accumulator.roundoff * result.magnitude +
         output.roundoff * std::abs(result.value) + (dtype == DType::f64 ? 0 : output.tiniest) +
         underflow;
}

std::byte* start_of(const Operand& operand, Stretch stretch, const Buffers& device) {
  return device.as<std::byte>(operand.role) + stretch.first * size_of(operand.dtype);
}

HostView view_of(const Operand& operand, Stretch stretch, Backend& backend, const Buffers& device) {
  return {backend, start_of(operand, stretch, device), stretch.count * size_of(operand.dtype)};
}

}  // namespace

std::vector<Stretch> stretches_of(const Problem& problem, Coverage coverage) {
  const Operands operands = operands_of(problem);
  const i64 outputs = operands[Role::output].elements();
  const Accuracy accuracy = accuracy_of(problem);
  // The reference takes longer over a weight than over a term of a window.
  const i64 cost = accuracy.typical_terms * (accuracy.kind == Accuracy::Kind::blend ? 2 : 1);
  const i64 affordable = std::min(coverage.outputs, coverage.terms / cost);
  std::vector<double> centres{0, 1, 0.5};
  if (outputs <= std::max(affordable, std::ssize(centres))) return {{0, outputs}};

  // Where 32-bit offsets, in elements or in bytes, would wrap.
  for (const Operand& operand : operands) {
    for (const i64 size : {operand.elements(), operand.bytes()}) {
      for (const double wrap : {0x1p31, 0x1p32}) {
        if (wrap < real(size)) centres.push_back(wrap / real(size));
      }
    }
  }
  const i64 sampled = affordable / 8;
  while (std::ssize(centres) < std::min(coverage.stretches, sampled))
    centres.push_back(static_cast<double>(random_bits(0, centres.size())) * 0x1p-64);
  const i64 count = std::max<i64>(sampled / std::ssize(centres), 1);
  std::vector<Stretch> stretches;
  for (const double centre : centres) {
    const i64 first = static_cast<i64>(centre * real(outputs)) - count / 2;
    stretches.push_back({std::clamp<i64>(first, 0, outputs - count), count});
  }
  return stretches;
}

Expectation::Expectation(const Problem& problem, const Buffers& inputs,
                         std::vector<Stretch> stretches)
    : written_(operands_of(problem)),
      dtype_(written_[Role::output].dtype),
      stretches_(std::move(stretches)) {
  std::erase_if(written_, [](const Operand& operand) { return !operand.is_written(); });
  const Accuracy accuracy = accuracy_of(problem);
  constexpr i64 kLongestChunk = 256;
  const i64 length = std::clamp<i64>((1 << 16) / accuracy.typical_terms, 1, kLongestChunk);
  struct Chunk {
    Stretch stretch;
    i64 slot;
  };
  std::vector<Chunk> chunks;
  i64 slots = 0;
  for (const Stretch& stretch : stretches_) {
    for (i64 done = 0; done < stretch.count; done += length)
      chunks.push_back(
          {{stretch.first + done, std::min(length, stretch.count - done)}, slots + done});
    slots += stretch.count;
  }
  values_.resize(slots);
  tolerances_.resize(slots);
  indices_.resize(written_.find(Role::indices) != nullptr ? slots : 0);
#pragma omp parallel for schedule(dynamic) if (slots > (1 << 17) / accuracy.typical_terms)
  for (size_t number = 0; number < chunks.size(); ++number) {
    // A plugin may have set any thread to flush subnormal numbers.
    const KernelFloatState state;
    const auto [stretch, slot] = chunks[number];
    std::array<reference::Result, kLongestChunk> results;
    reference::evaluate(problem, inputs, stretch.first, std::span(results).first(stretch.count));
    for (i64 i = 0; i < stretch.count; ++i) {
      values_[slot + i] = results[i].value;
      tolerances_[slot + i] = tolerance_of(results[i], accuracy, dtype_);
      if (!indices_.empty()) indices_[slot + i] = results[i].index;
    }
  }
}

i64 Expectation::bytes_for(const Problem& problem) {
  constexpr i64 kPerOutput = 2 * sizeof(double) + sizeof(i64);
  return std::min(operands_of(problem)[Role::output].elements(), Coverage().outputs) * kPerOutput;
}

bool Expectation::accepts(i64 slot, double found) const {
  const double wanted = values_[slot];
  const double tolerance = tolerances_[slot];
  if (found == wanted || std::abs(found - wanted) <= tolerance)
    return std::isfinite(found) || found == wanted;
  if (std::isnan(wanted)) return std::isnan(found);
  // The type may not hold the value: it saturates, overflows or is a pad value to be rounded.
  return found == reference::round_to(dtype_, wanted - tolerance) ||
         found == reference::round_to(dtype_, wanted + tolerance);
}

bool Expectation::excludes(const Expectation& other) const {
  for (size_t slot = 0; slot < values_.size(); ++slot) {
    if (std::abs(values_[slot] - other.values_[slot]) >
        2 * (tolerances_[slot] + other.tolerances_[slot]))
      return true;
  }
  return false;
}

std::string Expectation::place_of(i64 position) const {
  const Operand& output = written_[Role::output];
  std::vector<i64> place;
  i64 pitch = output.elements();
  for (const i64 extent : output.shape) {
    pitch /= extent;
    place.push_back(position / pitch % extent);
  }
  return fmt::format("[{}]", fmt::join(place, ", "));
}

std::optional<std::string> Expectation::compare_values(Stretch stretch, i64 slot,
                                                       const void* values, bool to_the_sign) const {
  for (i64 i = 0; i < stretch.count; ++i) {
    const double found = reference::load_element(dtype_, values, i);
    const double wanted = values_[slot + i];
    const bool is_other_zero = to_the_sign && found == 0 && indices_[slot + i] >= 0 &&
                               std::signbit(found) != std::signbit(wanted);
    if (is_other_zero || !accepts(slot + i, found))
      return fmt::format("output{} is {:.9g}, not {:.9g}", place_of(stretch.first + i), found,
                         wanted);
  }
  return std::nullopt;
}

std::optional<std::string> Expectation::compare_indices(Stretch stretch, i64 slot,
                                                        const void* indices) const {
  const DType dtype = written_[Role::indices].dtype;
  for (i64 i = 0; i < stretch.count; ++i) {
    const i64 found = reference::load_index(dtype, indices, i);
    const i64 wanted = indices_[slot + i] < 0 && dtype == DType::u8 ? 255 : indices_[slot + i];
    if (found != wanted)
      return fmt::format("indices{} is {}, not {}", place_of(stretch.first + i), found, wanted);
  }
  return std::nullopt;
}

std::optional<std::string> Expectation::compare(Backend& backend, const Buffers& device,
                                                bool with_indices) const {
  const KernelFloatState state;
  with_indices = with_indices && !indices_.empty();
  i64 slot = 0;
  for (const Stretch& stretch : stretches_) {
    const auto view = [&](Role role) { return view_of(written_[role], stretch, backend, device); };
    // With an index, a maximum is the very element that it names.
    if (auto difference = compare_values(stretch, slot, view(Role::output).data(), with_indices))
      return difference;
    if (with_indices) {
      if (auto difference = compare_indices(stretch, slot, view(Role::indices).data()))
        return difference;
    }
    slot += stretch.count;
  }
  return std::nullopt;
}

void Expectation::poison(Backend& backend, const Buffers& device, std::byte value) const {
  for (const Operand& operand : written_) {
    for (const Stretch& stretch : stretches_)
      backend.fill(start_of(operand, stretch, device), value,
                   stretch.count * size_of(operand.dtype));
  }
}

size_t Expectation::digest(Backend& backend, const Buffers& device) const {
  u64 digest = 0;
  for (const Operand& operand : written_) {
    for (const Stretch& stretch : stretches_)
      digest = random_bits(digest, view_of(operand, stretch, backend, device).digest());
  }
  return digest;
}

}  // namespace pooltune
