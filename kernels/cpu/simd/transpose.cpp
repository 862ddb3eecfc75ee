#include "kernels/cpu/simd/transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/transpose.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/portable-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

// Transposes 16 bytes of as many rows as a vector has lanes. The loads put each row into the
// 16-byte block where it belongs, so that only the cheap shuffles within blocks remain.
template <class Lane>
HWY_INLINE void transpose_strip(const Lane* from, i64 from_pitch, Lane* to, i64 to_pitch,
                                i64 room) {
  const hn::ScalableTag<Lane> tag;
  const hn::ScalableTag<uint32_t> words;
  constexpr int kSide = 16 / sizeof(Lane);
  constexpr int kBlocks = lanes_of(tag) / kSide;
  const i64 block_pitch = kSide * from_pitch;
  hn::Vec<decltype(tag)> square[kSide];
  POOLTUNE_UNROLL
  for (int row = 0; row < kSide; ++row) {
    const auto block_at = [&](int block) POOLTUNE_INLINE {
      return hn::BitCast(words, hn::LoadDup128(tag, from + block * block_pitch));
    };
    auto blocks = block_at(kBlocks - 1);
    POOLTUNE_UNROLL
    for (int block = kBlocks - 2; block >= 0; --block)
      blocks = hn::IfThenElse(hn::FirstN(words, 4 * (block + 1)), block_at(block), blocks);
    square[row] = hn::BitCast(tag, blocks);
    move_by(from, from_pitch);
  }
  POOLTUNE_UNROLL
  for (int round = 1; round < kSide; round *= 2) {
    hn::Vec<decltype(tag)> next[kSide];
    POOLTUNE_UNROLL
    for (int i = 0; i < kSide / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(tag, square[i], square[i + kSide / 2]);
      next[2 * i + 1] = hn::InterleaveUpper(tag, square[i], square[i + kSide / 2]);
    }
    POOLTUNE_UNROLL
    for (int i = 0; i < kSide; ++i) square[i] = next[i];
  }
  POOLTUNE_UNROLL
  for (int i = 0; i < kSide; ++i, move_by(to, to_pitch)) store_within(square[i], tag, to, room);
}

// Strips one after the other along a side of `length`, `kExtent` of it each. The last overlaps the
// one before it. `from_step` and `to_step` are for one unit of that side.
template <class Lane, i64 kExtent>
HWY_NOINLINE void transpose_strips(const Lane* from, i64 from_pitch, i64 from_step, Lane* to,
                                   i64 to_pitch, i64 to_step, i64 length, const Lane* next) {
  constexpr i64 kStripLanes = 16 / sizeof(Lane) * lanes_of(hn::ScalableTag<Lane>());
  for (i64 left = length; left > 0; left -= kExtent) {
    if (HWY_UNLIKELY(left < kExtent) && length > kExtent) {
      from -= (kExtent - left) * from_step;
      to -= (kExtent - left) * to_step;
    }
    transpose_strip(from, from_pitch, to, to_pitch, to_pitch);
    from += kExtent * from_step;
    to += kExtent * to_step;
    if (next == nullptr) continue;
    POOLTUNE_UNROLL
    for (i64 lane = 0; lane < kStripLanes; lane += 64 / sizeof(Lane)) prefetch(next, lane);
    next += kStripLanes;
  }
}

template <class Lane>
void interleave(const void* from, void* to, i64 lanes, i64 length, const void* next) {
  constexpr i64 kLanes = lanes_of(hn::ScalableTag<Lane>());
  for (i64 row = 0; row < lanes; row += kLanes) {
    transpose_strips<Lane, 16 / sizeof(Lane)>(
        static_cast<const Lane*>(from) + row * length, length, 1, static_cast<Lane*>(to) + row,
        lanes, lanes, length,
        next == nullptr ? nullptr : static_cast<const Lane*>(next) + row * length);
  }
}

template <class Lane>
void take_apart(const void* from, void* to, i64 lanes, i64 length) {
  for (i64 row = 0; row < lanes; row += 16 / sizeof(Lane)) {
    transpose_strips<Lane, lanes_of(hn::ScalableTag<Lane>())>(
        static_cast<const Lane*>(from) + row, lanes, lanes, static_cast<Lane*>(to) + row * length,
        length, 1, length, nullptr);
  }
}

template <class Lane>
constexpr Transposes kTransposes{interleave<Lane>, take_apart<Lane>};

}  // namespace

Transposer transposer_for() {
  return {
      lanes_of(hn::ScalableTag<uint8_t>()),
      {kTransposes<uint8_t>, kTransposes<uint16_t>, kTransposes<uint32_t>, kTransposes<uint64_t>}};
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT(Transposer, transposer_for)
}  // namespace pooltune::cpu
#endif
