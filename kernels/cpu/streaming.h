#pragma once

#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// The "stream" parameter: what a kernel does about data that is far from the core. At 1 it
// prefetches its inputs as from the last cache, at 2 as from memory, and at 3 its stores also
// bypass the caches, which saves reading each output line before it is written. Each costs time
// when the data is nearer.
struct Streaming {
  Streaming() = default;
  Streaming(const Settings& settings, DType dtype);

  i64 ahead = 0;  // in elements; 0 for no prefetching
  bool bypass = false;
};

// A smaller problem's output would stay in cache for whatever reads it next. Bypassing can be
// faster even then, but only by leaving that reader a trip to memory.
inline constexpr i64 kBypassBytes = 8 << 20;

// The levels that could win for a problem that moves so many bytes.
Parameter stream_parameter(double bytes, const Limits& limits, bool can_bypass);

// `can_bypass`: the family's stores are whole, aligned vectors, or can be staged.
void offer_streaming(Offer& offer, const Problem& problem, const Limits& limits, bool can_bypass);

// Copies whole cache lines past the caches, and the rest as usual.
void copy_bypassing(std::byte* to, const std::byte* from, i64 bytes);

// Makes a thread's bypassing stores visible to other threads.
void finish_bypassing();

}  // namespace pooltune::cpu
