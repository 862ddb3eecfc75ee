// All that differs between the vendors' compilers. The device source includes no header, since
// not every user has them on disk. The host puts a kernel's constants right after this file.

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define KEEP_ROLLED _Pragma("unroll 1")

using i64 = long long;
using u64 = unsigned long long;
using u32 = unsigned int;
using u16 = unsigned short;
using u8 = unsigned char;

struct F16 {
  u16 bits;
};

struct BF16 {
  u16 bits;
};

// Two neighbouring channels. A maximum takes them as one element.
template <class Half>
struct Pair {
  u32 bits;
};

extern __shared__ __attribute__((aligned(16))) u8 dynamic_shared[];

template <class To, class From>
DEVICE To bit_copy(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDA_ARCH__
  memcpy(&to, &from, sizeof(To));
#else
  __builtin_memcpy(&to, &from, sizeof(To));
#endif
  return to;
}

#ifdef __CUDA_ARCH__

DEVICE u32 exchange_word(u32 word, int mask) { return __shfl_xor_sync(0xffffffffU, word, mask); }

// Of a count, to within one unit in the last place.
DEVICE float reciprocal(float value) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

// Never fused with an addition.
DEVICE double rounded_product(double a, double b) { return __dmul_rn(a, b); }

// Of the same store in C++, the compiler can make four narrow ones when it merges branches.
DEVICE void store_four_words(void* global, const u32* words) {
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(global), "r"(words[0]),
               "r"(words[1]), "r"(words[2]), "r"(words[3]));
}

DEVICE float widen(F16 element) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(element.bits));
  return value;
}

DEVICE void narrow(float value, F16& element) {
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(element.bits) : "f"(value));
}

#else

DEVICE u32 exchange_word(u32 word, int mask) { return __shfl_xor(word, mask); }
DEVICE float reciprocal(float value) { return 1 / value; }

DEVICE double rounded_product(double a, double b) {
#pragma clang fp contract(off)
  return a * b;
}

DEVICE void store_four_words(void* global, const u32* words) {
  struct alignas(16) Four {
    u32 at[4];
  };
  *static_cast<Four*>(global) = {{words[0], words[1], words[2], words[3]}};
}

DEVICE float widen(F16 element) { return float(bit_copy<_Float16>(element)); }
DEVICE void narrow(float value, F16& element) { element = bit_copy<F16>(_Float16(value)); }

#endif

DEVICE float widen(BF16 element) { return bit_copy<float>(u32(element.bits) << 16); }

// Both give NaN if either argument is.
template <class Value>
DEVICE Value larger(Value a, Value b) {
  return a >= b || a != a ? a : b;
}

template <class Value>
DEVICE Value smaller(Value a, Value b) {
  return a <= b || a != a ? a : b;
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

DEVICE float larger(float a, float b) {
  float result;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
}

DEVICE float smaller(float a, float b) {
  float result;
  asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
}

DEVICE Pair<F16> larger(Pair<F16> a, Pair<F16> b) {
  u32 result;
  asm("max.NaN.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a.bits), "r"(b.bits));
  return {result};
}

DEVICE Pair<BF16> larger(Pair<BF16> a, Pair<BF16> b) {
  u32 result;
  asm("max.NaN.bf16x2 %0, %1, %2;" : "=r"(result) : "r"(a.bits), "r"(b.bits));
  return {result};
}

DEVICE void narrow(float value, BF16& element) {
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(element.bits) : "f"(value));
}

#else

template <class Half>
DEVICE Pair<Half> larger(Pair<Half> a, Pair<Half> b) {
  u32 bits = 0;
  UNROLL for (int shift = 0; shift < 32; shift += 16) {
    const float own = widen(Half{u16(a.bits >> shift)});
    const bool wins = own >= widen(Half{u16(b.bits >> shift)}) || own != own;
    bits |= (wins ? a.bits : b.bits) & 0xffffU << shift;
  }
  return {bits};
}

DEVICE void narrow(float value, BF16& element) {
  const u32 bits = bit_copy<u32>(value);
  element.bits = value != value ? 0x7fc0 : u16((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#endif
