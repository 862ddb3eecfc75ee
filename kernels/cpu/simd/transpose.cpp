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
  hn::Vec<decltype(tag)> square[kSide];
  POOLTUNE_UNROLL
  for (int row = 0; row < kSide; ++row) {
    const auto block_at = [&](int block) POOLTUNE_INLINE {
      return hn::BitCast(words, hn::LoadDup128(tag, from + (block * kSide + row) * from_pitch));
    };
    auto blocks = block_at(kBlocks - 1);
    POOLTUNE_UNROLL
    for (int block = kBlocks - 2; block >= 0; --block)
      blocks = hn::IfThenElse(hn::FirstN(words, 4 * (block + 1)), block_at(block), blocks);
    square[row] = hn::BitCast(tag, blocks);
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
  for (int i = 0; i < kSide; ++i) store_within(square[i], tag, to + i * to_pitch, room);
}

// The last strip each way overlaps the one before it.
template <class Lane>
void transpose(const void* from, void* to, i64 rows, i64 columns, const void* next) {
  constexpr i64 kSide = 16 / sizeof(Lane);
  constexpr i64 kLanes = lanes_of(hn::ScalableTag<Lane>());
  const auto* ahead = static_cast<const Lane*>(next);
  for (i64 top = 0; top < rows; top += kLanes) {
    const i64 row = std::max<i64>(std::min(top, rows - kLanes), 0);
    for (i64 left = 0; left < columns; left += kSide) {
      const i64 column = std::min(left, columns - kSide);
      transpose_strip(static_cast<const Lane*>(from) + row * columns + column, columns,
                      static_cast<Lane*>(to) + column * rows + row, rows, rows);
      if (ahead == nullptr) continue;
      POOLTUNE_UNROLL
      for (i64 lane = 0; lane < kSide * kLanes; lane += 64 / sizeof(Lane))
        prefetch(ahead, top * columns + column * kLanes + lane);
    }
  }
}

}  // namespace

Transposer transposer_for() {
  return {lanes_of(hn::ScalableTag<uint8_t>()),
          {transpose<uint8_t>, transpose<uint16_t>, transpose<uint32_t>, transpose<uint64_t>}};
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT(Transposer, transposer_for)
}  // namespace pooltune::cpu
#endif
