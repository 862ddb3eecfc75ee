#include "tuner/verify/spot_check.h"

#include <algorithm>

#include "kernels/base/float_state.h"
#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"

namespace pooltune {
namespace {

// Far apart, so that no few inputs tell a kernel whether the data has changed.
constexpr std::array kSpotPlaces{0.62, 1.0, 0.27};
// Little enough to leave the caches as the kernel had them.
constexpr Coverage kThorough{.outputs = 1 << 15, .terms = 1 << 20, .stretches = 16};
constexpr i64 kLongestEdit = 4096;

template <class Use>
auto with_bytes_at(std::byte* place, const std::vector<std::byte>& bytes,
                   const std::vector<std::byte>& original, const Use& use) {
  std::copy(bytes.begin(), bytes.end(), place);
  auto result = use();
  std::copy(original.begin(), original.end(), place);
  return result;
}

}  // namespace

// One large element changes nearly any result. For the rest, such as a maximum of bytes that is 255
// already, the whole window is rewritten. Failing that, the poison alone has to do.
SpotCheck::Edit SpotCheck::edit_that_changes(const Problem& problem, const Buffers& inputs,
                                             i64 output, int number) {
  reference::Result plain;
  reference::evaluate(problem, inputs, output, {&plain, 1});
  if (plain.first_source > plain.last_source) return {};
  const Expectation before(problem, inputs, {{output, 1}});
  const DType dtype = dtype_of(problem);
  const double large = 1000.0 * (number + 1);
  const i64 span = std::min(plain.last_source - plain.first_source + 1, kLongestEdit);
  struct Attempt {
    i64 first;
    i64 count;
    double value;
  };
  for (const auto [first, count, value] : {Attempt{plain.last_source, 1, large},
                                           {plain.first_source, 1, -large},
                                           {plain.first_source, span, 1.0 + number}}) {
    std::byte* place = inputs.as<std::byte>(Role::input) + first * size_of(dtype);
    Edit edit{first * size_of(dtype), {place, place + count * size_of(dtype)}};
    edit.edited = edit.original;
    for (i64 i = 0; i < count; ++i) reference::store_element(dtype, edit.edited.data(), i, value);
    if (with_bytes_at(place, edit.edited, edit.original, [&] {
          return before.excludes({problem, inputs, {{output, 1}}});
        }))
      return edit;
  }
  return {};
}

SpotCheck::SpotCheck(Backend& backend, const Problem& problem, const Buffers& inputs)
    : backend_(backend) {
  const DefaultFloatState state;
  const i64 outputs = operands_of(problem)[Role::output].elements();
  for (const double place : kSpotPlaces) {
    const i64 output = std::min(static_cast<i64>(place * real(outputs)), outputs - 1);
    std::vector<Stretch> stretches =
        spots_.empty() ? stretches_of(problem, kThorough) : std::vector<Stretch>{};
    stretches.insert(stretches.begin(), {output, 1});
    Edit edit = edit_that_changes(problem, inputs, output, static_cast<int>(spots_.size()));
    Expectation expectation =
        with_bytes_at(inputs.as<std::byte>(Role::input) + edit.offset, edit.edited, edit.original,
                      [&] { return Expectation(problem, inputs, stretches); });
    spots_.push_back({std::move(edit), std::move(expectation)});
  }
}

void SpotCheck::write(const Buffers& device, const std::vector<std::byte>& bytes) {
  if (!bytes.empty())
    backend_.upload(device.as<std::byte>(Role::input) + current_->edit.offset, bytes.data(),
                    std::ssize(bytes));
}

void SpotCheck::before(const Buffers& device, bool is_thorough) {
  ++batches_;
  current_ = &spots_[is_thorough ? 0 : 1 + batches_ % (spots_.size() - 1)];
  write(device, current_->edit.edited);
  current_->expectation.poison(backend_, device, static_cast<std::byte>(0x7b - batches_ % 7));
}

std::optional<std::string> SpotCheck::after(const Buffers& device, bool with_indices) {
  write(device, current_->edit.original);
  const auto difference = current_->expectation.compare(backend_, device, with_indices);
  if (!difference) return std::nullopt;
  return "while it was timed on random data that changes between calls, " + *difference;
}

}  // namespace pooltune
