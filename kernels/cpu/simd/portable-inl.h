// The operations that Highway 1.0.3 lacks or gets wrong for us.

#if defined(POOLTUNE_CPU_SIMD_PORTABLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_PORTABLE_INL_H
#undef POOLTUNE_CPU_SIMD_PORTABLE_INL_H
#else
#define POOLTUNE_CPU_SIMD_PORTABLE_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cassert>
#include <cstring>
#include <limits>
#include <utility>

#include "kernels/base/arithmetic.h"

// For loops with a constant count over arrays of vectors, which must end up in registers.
#define POOLTUNE_UNROLL _Pragma("GCC unroll 32")
// For a lambda that must become part of its caller's loop.
#define POOLTUNE_INLINE HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
constexpr i64 lanes_of(D tag) {
  return static_cast<i64>(hn::MaxLanes(tag));
}

// Whether loads and stores under a mask leave the other lanes' memory alone.
template <class Lane>
constexpr bool kHasMaskedAccess = HWY_ARCH_X86 && (HWY_TARGET <= HWY_AVX3 ||
                                                   (HWY_TARGET == HWY_AVX2 && sizeof(Lane) >= 4));

// Out of line, since it is rare and would be a large part of every kernel's code.
HWY_NOINLINE inline void copy_bytes(void* to, const void* from, size_t count) {
  std::memcpy(to, from, count);
}

// The first `count` lanes, which are no more than a vector has; the others are zero.
template <class D>
HWY_INLINE hn::Vec<D> load_first(D tag, const hn::TFromD<D>* from, i64 count) {
  assert(count >= 0 && count <= lanes_of(tag));
  using Lane = hn::TFromD<D>;
  if constexpr (kHasMaskedAccess<Lane>) {
    return hn::MaskedLoad(hn::FirstN(tag, count), tag, from);
  } else {
    HWY_ALIGN Lane copy[lanes_of(tag)] = {};
    copy_bytes(copy, from, count * sizeof(Lane));
    return hn::Load(tag, copy);
  }
}

template <class D>
HWY_INLINE void store_first(hn::Vec<D> vector, D tag, hn::TFromD<D>* to, i64 count) {
  assert(count >= 0 && count <= lanes_of(tag));
  using Lane = hn::TFromD<D>;
  if constexpr (kHasMaskedAccess<Lane>) {
    hn::BlendedStore(vector, hn::FirstN(tag, count), tag, to);
  } else {
    HWY_ALIGN Lane copy[lanes_of(tag)];
    hn::Store(vector, tag, copy);
    copy_bytes(to, copy, count * sizeof(Lane));
  }
}

// These two touch a whole vector if there is `room` for it, and else only `room` lanes.
template <class D>
HWY_INLINE hn::Vec<D> load_within(D tag, const hn::TFromD<D>* from, i64 room) {
  if (HWY_LIKELY(room >= lanes_of(tag))) return hn::LoadU(tag, from);
  return load_first(tag, from, std::max<i64>(room, 0));
}

template <class D>
HWY_INLINE void store_within(hn::Vec<D> vector, D tag, hn::TFromD<D>* to, i64 room) {
  if (HWY_LIKELY(room >= lanes_of(tag))) return hn::StoreU(vector, tag, to);
  store_first(vector, tag, to, room);
}

// At least the first `count` lanes, of `room` that are there. Where there are masks, they cost less
// than the check.
template <class D>
HWY_INLINE hn::Vec<D> load_tail(D tag, const hn::TFromD<D>* from, i64 count, i64 room) {
  return kHasMaskedAccess<hn::TFromD<D>> ? load_first(tag, from, count)
                                         : load_within(tag, from, room);
}

constexpr i64 kNoPlainRoom = std::numeric_limits<i64>::max();

// The same, but past the caches where the place allows it, if `plain_room` is kNoPlainRoom. It is
// otherwise at least a vector's lanes, so that one comparison finds the usual case.
template <class D>
HWY_INLINE void store_result(hn::Vec<D> vector, D tag, hn::TFromD<D>* to, i64 room,
                             i64 plain_room) {
  if (HWY_LIKELY(room >= plain_room)) return hn::StoreU(vector, tag, to);
  if constexpr (sizeof(vector) >= 32) {
    if (plain_room == kNoPlainRoom && room >= lanes_of(tag) &&
        reinterpret_cast<uintptr_t>(to) % sizeof(vector) == 0) {
      return hn::Stream(vector, tag, to);
    }
  }
  store_within(vector, tag, to, room);
}

// For unrolled loops. It keeps the compiler from working out every address apart, which takes more
// registers than there are.
template <class Element>
HWY_INLINE void move_by(Element*& place, i64 distance) {
  place += distance;
  asm("" : "+r"(place));
}

// For a loaded vector with several uses, which GCC would rather load again for each.
template <class Vector>
HWY_INLINE Vector in_register(Vector vector) {
#if HWY_ARCH_X86
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

// The address need not be inside any tensor.
template <class Element>
HWY_INLINE void prefetch(const Element* place, i64 ahead) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(place) + ahead * sizeof(Element)));
}

// Whether `pick_lanes` takes 16-bit lanes.
constexpr bool kPicksWords = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

// Lane i of the result is lane `picks[i]` of `table`.
template <class D, class Picks>
HWY_INLINE hn::Vec<D> pick_lanes(D tag, hn::Vec<D> table, Picks picks) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (sizeof(hn::TFromD<D>) == 2)
    return {_mm512_permutexvar_epi16(picks.raw, table.raw)};
  else
#endif
    return hn::TableLookupLanes(table, hn::IndicesFromVec(tag, picks));
}

// The same, from `low` and `high` laid end to end.
template <class D, class Picks>
HWY_INLINE hn::Vec<D> pick_lanes(D tag, hn::Vec<D> low, hn::Vec<D> high, Picks picks) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  (void)tag;
  if constexpr (sizeof(hn::TFromD<D>) == 2) {
    return {_mm512_permutex2var_epi16(low.raw, picks.raw, high.raw)};
  } else if constexpr (sizeof(hn::TFromD<D>) == 4) {
    return {_mm512_permutex2var_ps(low.raw, picks.raw, high.raw)};
  } else {
    return {_mm512_permutex2var_pd(low.raw, picks.raw, high.raw)};
  }
#else
  const hn::RebindToSigned<D> index_tag;
  const auto last = hn::Set(index_tag, lanes_of(tag) - 1);
  const auto lane = hn::And(picks, last);
  return hn::IfThenElse(hn::RebindMask(tag, hn::Gt(picks, last)), pick_lanes(tag, high, lane),
                        pick_lanes(tag, low, lane));
#endif
}

// Conversions between f32 lanes and the bits of 16-bit floats. They round to nearest even, and keep
// infinities and NaNs, which Highway's own do only where the hardware has them.
constexpr bool kHasHalfConversion = (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || HWY_ARCH_ARM_A64;

template <class D, class Bits>
HWY_INLINE hn::Vec<D> from_f16_bits(D tag, Bits bits) {
  if constexpr (kHasHalfConversion) {
    return hn::PromoteTo(tag, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), bits));
  } else {
    const hn::RebindToSigned<D> words;
    const auto wide = hn::PromoteTo(words, bits);
    const auto magnitude = hn::ShiftLeft<13>(hn::And(wide, hn::Set(words, 0x7fff)));
    // The product moves the exponent to f32's bias, and normalises subnormal numbers.
    const auto finite =
        hn::BitCast(words, hn::Mul(hn::BitCast(tag, magnitude), hn::Set(tag, 0x1p112F)));
    const auto special = hn::IfThenElseZero(hn::Gt(magnitude, hn::Set(words, (0x7c00 << 13) - 1)),
                                            hn::Set(words, 0x7f800000));
    const auto sign = hn::ShiftLeft<31>(hn::ShiftRight<15>(wide));
    return hn::BitCast(tag, hn::Or(hn::Or(finite, special), sign));
  }
}

template <class D>
HWY_INLINE auto to_f16_bits(D tag, hn::Vec<D> value) {
  const hn::Rebind<uint16_t, D> halves;
  if constexpr (kHasHalfConversion) {
    (void)tag;
    return hn::BitCast(halves, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), value));
  } else {
    const hn::RebindToUnsigned<D> words;
    const auto word = [&](uint32_t bits) HWY_ATTR { return hn::Set(words, bits); };
    const auto size = hn::Min(hn::Abs(value), hn::Set(tag, 65536.0F));
    // Adding a power of two, 2^13 times as large, makes the adder round at f16's last place.
    const auto exponent =
        hn::And(hn::BitCast(words, hn::Max(size, hn::Set(tag, 0x1p-14F))), word(0x7f800000));
    const auto anchor = hn::Add(exponent, word(13U << 23U));
    const auto steps = hn::Sub(hn::BitCast(words, hn::Add(size, hn::BitCast(tag, anchor))), anchor);
    const auto finite = hn::Add(hn::ShiftRight<13>(hn::Sub(exponent, word(113U << 23U))), steps);
    const auto bits = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(value)), word(0x7e00), finite);
    const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(words, value)), word(0x8000));
    return hn::TruncateTo(halves, hn::Or(bits, sign));
  }
}

template <class D, class Bits>
HWY_INLINE hn::Vec<D> from_bf16_bits(D tag, Bits bits) {
  return hn::BitCast(tag, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), bits)));
}

// `kExact`: the value is known to be a bf16. A NaN needs no care either way: arithmetic on bf16
// inputs leaves its low 16 bits clear, so rounding cannot carry out of it.
template <bool kExact, class D>
HWY_INLINE auto to_bf16_bits(D /*tag*/, hn::Vec<D> value) {
  const hn::RebindToUnsigned<D> words;
  auto bits = hn::BitCast(words, value);
  if constexpr (!kExact) {
    const auto is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    bits = hn::Add(hn::Add(bits, hn::Set(words, 0x7fff)), is_odd);
  }
  return hn::TruncateTo(hn::Rebind<uint16_t, D>(), hn::ShiftRight<16>(bits));
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
