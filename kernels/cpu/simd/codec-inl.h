// Moves tensor elements of every type into and out of the lanes that kernels compute in.

#if defined(POOLTUNE_CPU_SIMD_CODEC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SIMD_CODEC_INL_H
#undef POOLTUNE_CPU_SIMD_CODEC_INL_H
#else
#define POOLTUNE_CPU_SIMD_CODEC_INL_H
#endif

#include <tuple>
#include <type_traits>

#include "kernels/cpu/simd/portable-inl.h"
#include "kernels/problem/tensor.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// What an element is in memory. The 16-bit floats are their bits.
template <DType kType>
using Stored = std::tuple_element_t<static_cast<size_t>(kType),
                                    std::tuple<float, double, uint16_t, uint16_t, int8_t, uint8_t>>;

template <DType kType, class D>
using StoredTag = hn::Rebind<Stored<kType>, D>;

template <DType kType, class D>
HWY_INLINE hn::Vec<D> decode(D tag, hn::Vec<StoredTag<kType, D>> stored) {
  using Lane = hn::TFromD<D>;
  if constexpr (std::is_same_v<Lane, Stored<kType>>) {
    return stored;
  } else if constexpr (std::is_same_v<Lane, int16_t>) {
    return hn::PromoteTo(tag, stored);
  } else if constexpr (std::is_same_v<Lane, double>) {
    return hn::PromoteTo(tag, decode<kType>(hn::Rebind<float, D>(), stored));
  } else if constexpr (kType == DType::f16) {
    return from_f16_bits(tag, stored);
  } else if constexpr (kType == DType::bf16) {
    return from_bf16_bits(tag, stored);
  } else {
    return hn::ConvertTo(tag, hn::PromoteTo(hn::RebindToSigned<D>(), stored));
  }
}

// Rounds f32 lanes to nearest even, and saturates them to an 8-bit type.
template <DType kType, class D>
HWY_INLINE auto byte_in_low_bits(D tag, hn::Vec<D> value) {
  const auto bounded = hn::Min(hn::Max(value, hn::Set(tag, kType == DType::i8 ? -128 : 0)),
                               hn::Set(tag, kType == DType::i8 ? 127 : 255));
  // Adding 1.5 × 2^23 rounds, and leaves the integer's two's complement in the low bits.
  return hn::BitCast(hn::RebindToUnsigned<D>(), hn::Add(bounded, hn::Set(tag, 0x1.8p23F)));
}

// Rounds to nearest even; integers saturate. `kExact`: the lanes hold values of the type, or −inf.
template <DType kType, bool kExact, class D>
HWY_INLINE hn::Vec<StoredTag<kType, D>> encode(D tag, hn::Vec<D> value) {
  using Lane = hn::TFromD<D>;
  if constexpr (std::is_same_v<Lane, Stored<kType>>) {
    return value;
  } else if constexpr (std::is_same_v<Lane, int16_t>) {
    return hn::DemoteTo(StoredTag<kType, D>(), value);
  } else if constexpr (std::is_same_v<Lane, double>) {
    // f32 could turn an integer average that is just short of a tie into one.
    if constexpr (sizeof(Stored<kType>) == 1) value = hn::Round(value);
    const hn::Rebind<float, D> floats;
    return encode<kType, kExact>(floats, hn::DemoteTo(floats, value));
  } else if constexpr (kType == DType::f16) {
    return to_f16_bits(tag, value);
  } else if constexpr (kType == DType::bf16) {
    return to_bf16_bits<kExact>(tag, value);
  } else {
    const auto bits = byte_in_low_bits<kType>(tag, value);
    return hn::BitCast(StoredTag<kType, D>(), hn::TruncateTo(hn::Rebind<uint8_t, D>(), bits));
  }
}

// Stores a vector of i32 or i64 lanes, or its first `room`, as indices of type `dtype`.
template <class D>
HWY_INLINE void store_indices(hn::Vec<D> indices, D tag, DType dtype, void* tensor, i64 position,
                              i64 room, i64 plain_room) {
  const auto store_unsigned = [&]<class Index>(Index* to) HWY_ATTR {
    const auto bits = hn::BitCast(hn::RebindToUnsigned<D>(), indices);
    const hn::Rebind<Index, D> narrow;
    if constexpr (sizeof(Index) == sizeof(hn::TFromD<D>)) {
      store_result(bits, narrow, to + position, room, plain_room);
    } else {
      store_within(hn::TruncateTo(narrow, bits), narrow, to + position, room);
    }
  };
  if (dtype == DType::u8) return store_unsigned(static_cast<uint8_t*>(tensor));
  if (dtype == DType::i32) return store_unsigned(static_cast<uint32_t*>(tensor));
  int64_t* to = static_cast<int64_t*>(tensor) + position;
  if constexpr (sizeof(hn::TFromD<D>) == 8) {
    store_within(indices, tag, to, room);
  } else {
    const hn::Repartition<int64_t, D> longs;
    const hn::Half<D> half;
    constexpr i64 kHalf = lanes_of(longs);
    store_result(hn::PromoteTo(longs, hn::LowerHalf(half, indices)), longs, to, room, plain_room);
    if (room <= kHalf) return;
    store_result(hn::PromoteTo(longs, hn::UpperHalf(half, indices)), longs, to + kHalf,
                 room - kHalf, plain_room == kNoPlainRoom ? kNoPlainRoom : kHalf);
  }
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
