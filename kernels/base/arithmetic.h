#pragma once

#include <cstdint>

namespace pooltune {

using i64 = std::int64_t;
using u64 = std::uint64_t;

// So that counts can be multiplied without overflow.
constexpr double real(i64 count) { return static_cast<double>(count); }

// For a positive divisor and a dividend of either sign.
constexpr i64 ceil_div(i64 dividend, i64 divisor) {
  return dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
}

constexpr i64 floor_div(i64 dividend, i64 divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

constexpr i64 round_up(i64 value, i64 multiple) { return ceil_div(value, multiple) * multiple; }

// Where part `index` begins when `total` items are shared evenly between `parts`.
constexpr i64 share_begin(i64 total, i64 parts, i64 index) {
  return total / parts * index + total % parts * index / parts;
}

// SplitMix64's mixing function. Unlike <random>'s distributions it is the same on every machine,
// and any element of a stream can be had without the ones before it.
constexpr u64 random_bits(u64 seed, u64 position) {
  u64 bits = seed + (position + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

}  // namespace pooltune
