// Reads and writes a problem's bytes, and computes nothing. Each block takes an even share of every
// tensor, so that reads and writes mix as they do in a real kernel.

using Line = Pack<u8, 16>;
using Digest = Pack<u32, 4>;

// Calls `whole(offset)` for this thread's 16-byte pieces, and `single(offset)` for its odd byte.
template <i64 kBytes, class Whole, class Single>
DEVICE void stream(const Call& call, Whole whole, Single single) {
  constexpr i64 kLines = kBytes / 16;
  // Whole waves, so that no two blocks share a cache line.
  constexpr i64 kShare = kPiecesOf<kPiecesOf<kLines, kBlocks>, 32> * 32;
  UNROLL for (int i = 0; i < kPiecesOf<kShare, kBlock>; ++i) {
    const u32 own = i * kBlock + threadIdx.x;
    const i64 line = i64(call.block) * kShare + own;
    whole(16 * line, own < kShare && line < kLines);
  }
  if (i64(call.thread()) < kBytes % 16) single(16 * kLines + call.thread());
}

template <i64 kBytes>
DEVICE u32 read_share(const Call& call, const void* tensor) {
  const u8* bytes = static_cast<const u8*>(tensor);
  u32 digest = 0;
  stream<kBytes>(
      call,
      [&](i64 offset, bool wanted) {
        Digest words{};
        if (wanted) words = bit_copy<Digest>(load<16>(bytes + offset));
        digest ^= words.at[0] ^ words.at[1] ^ words.at[2] ^ words.at[3];
      },
      [&](i64 offset) { digest ^= bytes[offset]; });
  return digest;
}

template <i64 kBytes>
DEVICE void write_share(const Call& call, void* tensor, u32 digest) {
  u8* bytes = static_cast<u8*>(tensor);
  stream<kBytes>(
      call,
      [&](i64 offset, bool wanted) {
        if (wanted)
          store(bytes + offset, bit_copy<Line>(Digest{{digest, ~digest, digest, ~digest}}));
      },
      [&](i64 offset) { bytes[offset] = u8(digest); });
}

KERNEL(pool_floor) {
  u32 digest = 0;
#define READ(role, bytes) digest ^= read_share<bytes>(call, call.role);
#define WRITE(role, bytes) write_share<bytes>(call, call.role, digest);
  EACH_STREAM(READ, WRITE)
  // Keeps the loads of threads that have nothing to write.
  if (digest == 0x9e3779b9U) *call.output = 0;
}
