// What every kernel is made of: its arguments, its elements, and wide loads and stores.

template <bool kCondition, class Then, class Else>
struct Choice {
  using Type = Then;
};

template <class Then, class Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};

template <bool kCondition, class Then, class Else>
using Select = typename Choice<kCondition, Then, Else>::Type;

// Counts work items over the whole grid. Offsets into tensors always have 64 bits.
using Item = Select<kManyItems, u64, u32>;

// EACH_OPERAND(X) has X(type, role) for every role.
#define OPERAND_MEMBER(Type, role) Type* role;
#define OPERAND_PARAMETER(Type, role) Type* __restrict__ role,
#define OPERAND_ARGUMENT(Type, role) role,

struct Call {
  EACH_OPERAND(OPERAND_MEMBER)
  void* workspace;
  Item batch;  // images or sequences
  i64 count;   // the rows of all sequences, or boxes
  Item block;

  DEVICE Item thread() const { return block * kBlock + threadIdx.x; }
};

// Exported source has several programs in one file, and tells them apart by namespaces.
#ifndef LINKAGE
#define LINKAGE extern "C"
#endif

// Unless it is told that one block is enough, the assembler spills registers for the sake of more
// blocks, where only the rare path after an overflow needs them.
#if defined(__CUDA_ARCH__) && CAN_OVERFLOW
#define BOUNDS kBlock, 1
#else
#define BOUNDS kBlock
#endif

// Defines the entry point `name`, with the block that follows as its body. Grids have one
// dimension; one that is too long for the device is launched in pieces, each from `first_block`.
#define KERNEL(name)                                                                           \
  DEVICE void name##_body(const Call& call);                                                   \
  LINKAGE __global__ void __launch_bounds__(BOUNDS)                                            \
      name(EACH_OPERAND(OPERAND_PARAMETER) void* __restrict__ workspace, i64 batch, i64 count, \
           i64 first_block) {                                                                  \
    name##_body({EACH_OPERAND(OPERAND_ARGUMENT) workspace, Item(batch), count,                 \
                 Item(first_block) + blockIdx.x});                                             \
  }                                                                                            \
  DEVICE void name##_body(const Call& call)

// Removes the fastest coordinate from a row-major number.
template <i64 kExtent, class Number>
DEVICE Number take(Number& number) {
  const Number coordinate = number % Number(kExtent);
  number /= Number(kExtent);
  return coordinate;
}

template <i64 kTotal, i64 kEach>
constexpr i64 kPiecesOf = (kTotal + kEach - 1) / kEach;

DEVICE float widen(float element) { return element; }
DEVICE double widen(double element) { return element; }
DEVICE int widen(signed char element) { return element; }
DEVICE int widen(u8 element) { return element; }

template <class Half>
DEVICE Pair<Half> widen(Pair<Half> element) {
  return element;
}

template <class Value, class Plain>
DEVICE void narrow(Value value, Plain& element) {
  element = Plain(value);
}

// What an element is computed in: float, double, int or a pair.
using Value = decltype(widen(Element()));

DEVICE Element element_of(Value value) {
  Element element;
  narrow(value, element);
  return element;
}

DEVICE double reciprocal(double value) { return 1 / value; }

template <class Type, int kCount>
struct Pack {
  Type at[kCount];
};

// Bytes that move in as few instructions as their number, a power of two, allows.
template <int kBytes>
struct alignas(kBytes < 16 ? kBytes : 16) Words {
  Select<kBytes == 1, u8, Select<kBytes == 2, u16, u32>> at[kBytes < 4 ? 1 : kBytes / 4];
};

// The unit in which kCount elements move. Without kAligned, a pair is only aligned as its halves.
template <class Type, int kCount>
constexpr int kAccessBytes = kAligned ? kCount * sizeof(Type) : alignof(Type);

template <class Half, int kCount>
constexpr int kAccessBytes<Pair<Half>, kCount> = kAligned ? 4 * kCount : 2;

template <class Type, int kCount>
using Accesses =
    Pack<Words<kAccessBytes<Type, kCount>>, kCount * sizeof(Type) / kAccessBytes<Type, kCount>>;

// In both, the offset from the start of the tensor is a multiple of kCount elements.
template <int kCount, class Type>
DEVICE Pack<Type, kCount> load(const Type* from) {
  if constexpr (kAccessBytes<Type, kCount> == sizeof(Type))
    return *reinterpret_cast<const Pack<Type, kCount>*>(from);
  else
    return bit_copy<Pack<Type, kCount>>(*reinterpret_cast<const Accesses<Type, kCount>*>(from));
}

// To device memory, not shared.
template <int kCount, class Type>
DEVICE void store(Type* to, const Pack<Type, kCount>& pack) {
  if constexpr (kAccessBytes<Type, kCount> >= 16) {
    const auto words = bit_copy<Words<sizeof(pack)>>(pack);
    UNROLL for (int i = 0; i < int(sizeof(pack)) / 16; ++i) {
      store_four_words(reinterpret_cast<u8*>(to) + 16 * i, words.at + 4 * i);
    }
  } else if constexpr (kAccessBytes<Type, kCount> == sizeof(Type)) {
    UNROLL for (int i = 0; i < kCount; ++i) to[i] = pack.at[i];
  } else {
    *reinterpret_cast<Accesses<Type, kCount>*>(to) = bit_copy<Accesses<Type, kCount>>(pack);
  }
}
