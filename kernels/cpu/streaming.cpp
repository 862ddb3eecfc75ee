#include "kernels/cpu/streaming.h"

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>
#include <cstring>

namespace pooltune::cpu {

Streaming::Streaming(const Settings& settings, DType dtype) {
  // Far enough to cover the latency, and near enough to stay in the first-level cache.
  constexpr std::array<i64, 3> kBytesAhead{0, 2 << 10, 8 << 10};
  if (settings.contains("stream")) ahead = kBytesAhead.at(settings.at("stream")) / size_of(dtype);
  bypass = settings.contains("bypass") && settings.at("bypass") == 1;
}

void add_streaming(Space& space, double bytes, const Limits& limits, bool can_bypass) {
  Parameter stream{"stream", {0, 1}};
  if (limits.cold || bytes > 4e6) stream.values.push_back(2);
  space.parameters.push_back(stream);
  if (can_bypass && bytes > kBypassBytes) space.parameters.push_back({"bypass", {0, 1}});
}

void offer_streaming(Offer& offer, const Operands& operands, const Limits& limits,
                     Prefetches prefetches, bool can_bypass) {
  const double written = operands.bytes(Access::written);
  const double bytes = operands.bytes(Access::read) + written;
  if (bytes < 32e3 || prefetches == Prefetches::never) return;
  add_streaming(offer.space, bytes, limits, can_bypass && 32 * written > bytes);
  const bool is_near =
      prefetches == Prefetches::from_memory ||
      (prefetches == Prefetches::from_last_cache && bytes < 1.2e6 * limits.threads);
  const bool is_far = bytes > kFarBytes || limits.cold;
  offer.preferred["stream"] = is_far ? 2 : (is_near ? 0 : 1);
  offer.preferred["bypass"] = is_far ? 1 : 0;
}

HWY_ATTR void copy_bypassing(std::byte* to, const std::byte* from, i64 bytes) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr i64 kLine = 64;
  const hn::ScalableTag<uint8_t> tag;
  const i64 begin = std::min(bytes, -reinterpret_cast<intptr_t>(to) & (kLine - 1));
  const i64 end = begin + (bytes - begin) / kLine * kLine;
  std::memcpy(to, from, begin);
  for (i64 at = begin; at < end; at += static_cast<i64>(hn::Lanes(tag))) {
    hn::Stream(hn::LoadU(tag, reinterpret_cast<const uint8_t*>(from + at)), tag,
               reinterpret_cast<uint8_t*>(to + at));
  }
  std::memcpy(to + end, from + end, bytes - end);
}

void finish_bypassing() { hwy::FlushStream(); }

}  // namespace pooltune::cpu
