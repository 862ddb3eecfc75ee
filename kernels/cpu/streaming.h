#pragma once

#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// What a kernel does about data that is far from the core. At a "stream" of 1 it prefetches its
// inputs as from the last cache, and at 2 as from memory. With "bypass" its stores go past the
// caches, which saves reading each output line before it is written. Each costs time when the data
// is nearer.
struct Streaming {
  Streaming() = default;
  Streaming(const Settings& settings, DType dtype);

  i64 ahead = 0;  // in elements; 0 for no prefetching
  bool bypass = false;
};

// A smaller problem's output would stay in cache for whatever reads it next. Bypassing can be
// faster even then, but only by leaving that reader a trip to memory.
inline constexpr i64 kBypassBytes = 8 << 20;

// A larger problem comes from memory, by and large.
inline constexpr double kFarBytes = 16e6;

// Adds the values that could win for a problem that has so many bytes.
void add_streaming(Space& space, double bytes, const Limits& limits, bool can_bypass);

// From where on a family's loads come too late without prefetching. The hardware follows long, even
// streams by itself, until they come from memory.
enum class Prefetches { never, from_memory, from_last_cache, always };

// `can_bypass`: the family's stores are whole, aligned vectors, or can be staged.
void offer_streaming(Offer& offer, const Operands& operands, const Limits& limits,
                     Prefetches prefetches, bool can_bypass);

// Copies whole cache lines past the caches, and the rest as usual.
void copy_bypassing(std::byte* to, const std::byte* from, i64 bytes);

// Makes a thread's bypassing stores visible to other threads.
void finish_bypassing();

}  // namespace pooltune::cpu
