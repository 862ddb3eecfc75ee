#pragma once

#include <string>
#include <string_view>

#include "kernels/problem/problem.h"

namespace pooltune::gpu {

// Declarations that specialise the device source.
class Constants {
 public:
  // With `in_pairs`, an element is two of that type.
  explicit Constants(DType element, bool in_pairs = false);

  Constants& number(std::string_view name, i64 value);
  Constants& real(std::string_view name, double value);
  Constants& flag(std::string_view name, bool value);
  // The bits of `value` as an element, which can be any float, finite or not.
  Constants& element_bits(std::string_view name, double value);
  Constants& macro(std::string_view name, std::string_view text);
  Constants& line(std::string_view text);

  const std::string& text() const { return text_; }

 private:
  DType element_;
  bool in_pairs_;
  std::string text_;
};

// From here on, positions in a plane take 64 bits. It leaves room to add a few.
inline constexpr i64 kLongAxis = i64{1} << 29;

// Up to this many terms, f32 counts exactly and i32 holds a sum of bytes.
inline constexpr i64 kShortSum = i64{1} << 22;

// One of the reducers of reducers.cuh.
struct Reducer {
  std::string type;
  i64 state_bytes = 0;
  double neutral = 0;         // the element that changes no result
  bool can_overflow = false;  // a sum can leave its range although the result fits
  bool is_costly = false;  // a merge takes tens of instructions, so unrolling only bloats the code
};

// A window problem as the kernels see it. A maximum over 16-bit channels takes two as one element,
// which one instruction compares; `dtype` then only stands for the size of a pair.
struct Windows : WindowProblem {
  std::optional<DType> pairs_of;
};

std::optional<Windows> windows_of(const Problem& problem);

// Both have the constants that reducers.cuh needs; a window's also those of window.cuh.
Constants constants_of(const Windows& problem);
Constants constants_of(const SequenceProblem& problem);

Reducer reducer_of(const WindowProblem& problem);
Reducer reducer_of(const SequenceProblem& problem);

// The device source sees channels-first as many planes of one channel.
i64 inner_channels(const WindowProblem& problem);
i64 planes_of(const WindowProblem& problem);
bool is_global(const WindowProblem& problem);

}  // namespace pooltune::gpu
