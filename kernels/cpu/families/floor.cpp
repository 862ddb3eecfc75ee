// `floor`: reads and writes as many bytes as a problem needs, and computes nothing. Which way of
// doing so is fastest depends on the machine and the size, so it has a space of its own.

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/simd/target.h"
#include "kernels/cpu/streaming.h"
#include "kernels/problem/traffic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/floor.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/portable-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<uint32_t>;
using Vector = hn::Vec<Tag>;
constexpr i64 kLanes = lanes_of(Tag());
constexpr i64 kCacheLine = 64;
constexpr i64 kLineVectors = kCacheLine / sizeof(Vector);
constexpr i64 kLineLanes = kLineVectors * kLanes;

// The whole cache lines within one task's share of a buffer.
struct Lines {
  Lines() = default;
  Lines(const void* buffer, i64 bytes, i64 task, i64 tasks) {
    const auto address = reinterpret_cast<intptr_t>(buffer);
    const i64 skipped = std::min<i64>(round_up(address, kCacheLine) - address, bytes);
    const i64 all = (bytes - skipped) / kCacheLine;
    const i64 first = share_begin(all, tasks, task);
    count = share_begin(all, tasks, task + 1) - first;
    next = reinterpret_cast<uint32_t*>(static_cast<char*>(const_cast<void*>(buffer)) + skipped) +
           first * kLineLanes;
  }

  uint32_t* next;
  i64 count;
  i64 per_round;
};

// Reads `count` lines from each of `kStreams` places that are `distance` lanes apart.
template <int kStreams>
HWY_INLINE void read(Lines& lines, i64 count, i64 distance, i64 ahead, Vector (&seen)[4]) {
  const auto read_line = [&](const uint32_t* line, int slot) POOLTUNE_INLINE {
    if (ahead > 0) prefetch(line, ahead);
    POOLTUNE_UNROLL
    for (i64 i = 0; i < kLineVectors; ++i)
      seen[slot] = hn::Or(seen[slot], hn::Load(Tag(), line + i * kLanes));
  };
  constexpr int kBurst = 4 / kStreams;
  for (; count >= kBurst; count -= kBurst, lines.next += kBurst * kLineLanes) {
    POOLTUNE_UNROLL
    for (int i = 0; i < 4; ++i)
      read_line(lines.next + i / kBurst * distance + i % kBurst * kLineLanes, i);
  }
  for (; count > 0; --count, lines.next += kLineLanes) {
    POOLTUNE_UNROLL
    for (int i = 0; i < kStreams; ++i) read_line(lines.next + i * distance, i);
  }
}

template <bool kBypass>
HWY_INLINE void write(Lines& lines, i64 count, Vector value) {
  lines.count -= count;
  for (const uint32_t* end = lines.next + count * kLineLanes; lines.next != end;
       lines.next += kLanes) {
    if constexpr (kBypass) {
      hn::Stream(value, Tag(), lines.next);
    } else {
      hn::Store(value, Tag(), lines.next);
    }
  }
}

// Writes are spread among the reads, as a kernel's are, so that the two overlap.
template <int kStreams, bool kBypass>
void stream(const Traffic& traffic, i64 ahead, const Buffers& buffers, i64 task, i64 tasks) {
  constexpr i64 kLinesPerRound = 32;
  Lines input(buffers[Role::input], traffic.read[Role::input], task, tasks);
  Lines outputs[kRoleCount];
  size_t output_count = 0;
  i64 most_lines = input.count;
  Vector seen[4] = {hn::Zero(Tag()), hn::Zero(Tag()), hn::Zero(Tag()), hn::Zero(Tag())};
  for (const Role role : kRoles) {
    if (traffic.written[role] > 0) {
      outputs[output_count] = Lines(buffers[role], traffic.written[role], task, tasks);
      most_lines = std::max(most_lines, outputs[output_count++].count);
    } else if (role != Role::input && traffic.read[role] > 0) {
      Lines other(buffers[role], traffic.read[role], task, tasks);
      read<1>(other, other.count, 0, ahead, seen);
    }
  }
  const std::span written(outputs, output_count);
  const i64 per_stream = input.count / kStreams;
  const i64 rounds = std::max<i64>(most_lines / kLinesPerRound, 1);
  const i64 reads = per_stream / rounds;
  for (Lines& lines : written) lines.per_round = lines.count / rounds;
  for (i64 round = 0; round < rounds; ++round) {
    read<kStreams>(input, reads, per_stream * kLineLanes, ahead, seen);
    for (Lines& lines : written) write<kBypass>(lines, lines.per_round, seen[0]);
  }
  read<kStreams>(input, per_stream - reads * rounds, per_stream * kLineLanes, ahead, seen);
  for (Lines& lines : written) write<kBypass>(lines, lines.count, seen[0]);
  if constexpr (kBypass) finish_bypassing();
  // Keeps the compiler from dropping reads that reach no output.
  HWY_ALIGN uint32_t all[kLanes];
  hn::Store(hn::Or(hn::Or(seen[0], seen[1]), hn::Or(seen[2], seen[3])), Tag(), all);
  asm volatile("" : : "r"(all) : "memory");
}

class FloorKernel : public Kernel {
 public:
  FloorKernel(const Problem& problem, const Settings& settings)
      : traffic_(traffic_of(problem, kCacheLine)),
        threads_(settings.at("threads")),
        streaming_(settings, DType::i32),
        stream_(streaming_.bypass ? choose<true>(settings.at("streams"))
                                  : choose<false>(settings.at("streams"))) {}

  void run(const Buffers& buffers, const Launch& launch) const override {
    parallel_for(launch, threads_,
                 [&](i64 task) { stream_(traffic_, streaming_.ahead, buffers, task, threads_); });
  }

 private:
  using Stream = void(const Traffic&, i64, const Buffers&, i64, i64);

  template <bool kBypass>
  static Stream* choose(i64 streams) {
    return streams == 1 ? stream<1, kBypass>
                        : (streams == 2 ? stream<2, kBypass> : stream<4, kBypass>);
  }

  Traffic traffic_;
  i64 threads_;
  Streaming streaming_;
  Stream* stream_;
};

std::optional<Offer> offer(const Problem& problem, const Limits& limits) {
  const Traffic traffic = traffic_of(problem, kCacheLine);
  Offer offer{{{{"streams", {1, 2, 4}}, threads_parameter(limits, traffic.total() >> 15)}}};
  add_streaming(offer.space, operands_of(problem).bytes(), limits, true);
  return offer;
}

std::unique_ptr<Kernel> prepare(const Problem& problem, const Settings& settings,
                                const Limits& /*limits*/) {
  return std::make_unique<FloorKernel>(problem, settings);
}

}  // namespace

Family floor_family() {
  return {"floor", Purpose::floor, {"bypass", "stream", "streams", "threads"}, offer, prepare};
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(floor_family)
}  // namespace pooltune::cpu
#endif
