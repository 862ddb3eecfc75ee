#include "kernels/cpu/streaming.h"

#include <hwy/cache_control.h>

namespace pooltune::cpu {

Streaming::Streaming(const Settings& settings, DType dtype, i64 step) {
  const i64 level = settings.contains("stream") ? settings.at("stream") : 0;
  if (level == 0) return;
  // Far enough to cover the latency of memory, and near enough to stay in the first-level cache.
  const i64 distance = 3072 / size_of(dtype);
  ahead = step > 0 && step <= 5 * distance ? round_up(distance, step) : distance;
  bypass = level == 2;
}

void offer_streaming(Offer& offer, const Problem& problem, const Limits& limits, bool can_bypass) {
  const Tensors tensors = tensors_of(problem);
  const double bytes = tensors.bytes();
  const double written = bytes - static_cast<double>(tensors.input.bytes());
  if (bytes < 32e3) return;
  Parameter stream{"stream", {0, 1}};
  if (can_bypass && bytes > kBypassBytes && 32 * written > bytes) stream.values.push_back(2);
  offer.space.parameters.push_back(stream);
  offer.preferred["stream"] =
      bytes > 24e6 || limits.cold ? 2 : (bytes > 1.2e6 * limits.threads ? 1 : 0);
}

void finish_bypassing() { hwy::FlushStream(); }

}  // namespace pooltune::cpu
