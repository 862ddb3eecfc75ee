// A block copies its tile of the input to shared memory, and reduces patches from there. The copy
// treats the input as one flat array, so it takes 16 bytes a load however odd the width is.
//
// A tile is whole planes, a band of whole rows, or a piece of a band. That makes kTileSlices ×
// kTileRows contiguous runs. Their pitches in shared memory are congruent to those in the input
// modulo 16 bytes, so that an aligned load is an aligned store.

constexpr int kWide = 16 / sizeof(Element);
constexpr i64 kInputRow = Width::in * kChannels;
constexpr i64 kInputSlice = Height::in * kInputRow;
constexpr int kTilePacks = kTileSlices * kTileRows * kRunPacks;
constexpr int kCopiesPerThread = kPiecesOf<kTilePacks, kBlock>;

// As `take`, where the slower coordinates have kRest values. If that is 1, nothing need be divided.
template <i64 kExtent, i64 kRest>
DEVICE u32 take_of(u32& number) {
  if constexpr (kRest > 1) return take<kExtent>(number);
  const u32 coordinate = kExtent == 1 ? 0 : number;
  number = 0;
  return coordinate;
}

// Where one pack of the tile comes from and goes to. input[origin] goes to tile[origin mod kWide].
// What lies in the place of padding is copied too, and never used.
struct Move {
  i64 source;
  int target;

  static DEVICE Move of(u32 pack, i64 origin) {
    const int along = take_of<kRunPacks, kTileRows * kTileSlices>(pack) * kWide;
    const int row = take_of<kTileRows, kTileSlices>(pack);
    const int slice = pack;
    const i64 run = origin + slice * (Depth::dilation * kInputSlice) + row * kInputRow;
    const int shift = int(origin & (kWide - 1));
    return {(run & -kWide) + along,
            int((shift + slice * kTileTapPitch + row * kTileRowPitch) & -kWide) + along};
  }
};

// Spare threads load the last pack again, which keeps the loads free of branches.
DEVICE u32 pack_of(int copy) {
  const u32 pack = copy * kBlock + threadIdx.x;
  return copy + 1 < kCopiesPerThread ? pack : smaller<u32>(pack, kTilePacks - 1);
}

DEVICE void copy_tile(const Element* input, i64 origin, Element* tile) {
  Pack<Element, kWide> packs[kCopiesPerThread];
  UNROLL for (int i = 0; i < kCopiesPerThread; ++i) {
    packs[i] = load<kWide>(input + Move::of(pack_of(i), origin).source);
  }
  UNROLL for (int i = 0; i < kCopiesPerThread; ++i) {
    if (i + 1 == kCopiesPerThread && i * kBlock + threadIdx.x >= kTilePacks) break;
    *reinterpret_cast<Words<16>*>(tile + Move::of(pack_of(i), origin).target) =
        bit_copy<Words<16>>(packs[i]);
  }
}

// For the few tiles that hang over an end of the tensor.
DEVICE void copy_clipped_tile(const Element* input, i64 origin, i64 elements, Element* tile) {
  KEEP_ROLLED for (u32 pack = threadIdx.x; pack < kTilePacks; pack += kBlock) {
    const Move move = Move::of(pack, origin);
    Pack<Element, 1> loaded[kWide];
    UNROLL for (int i = 0; i < kWide; ++i) {
      loaded[i] = load_or_neutral<1>(u64(move.source + i) < u64(elements), input, move.source + i);
    }
    UNROLL for (int i = 0; i < kWide; ++i) tile[move.target + i] = loaded[i].at[0];
  }
}

KERNEL(pool_tile) {
  constexpr i64 kTileDepth = kWholePlanes ? Depth::out : 1;
  Item number = call.block;
  const auto left = Position(take<kPiecesOf<kPatchesAcross, kTileAcross>>(number)) * kTileAcross;
  const auto top = Position(take<kPiecesOf<kPatchesDown, kTileDown>>(number)) * kTileDown;
  const auto front = Position(take<Depth::out / kTileDepth>(number));
  const Window corner{number * kTilePlanes, front, top * kPatchHeight, left * kPatchWidth};
  const Item planes = call.batch * Item(kPlanesPerImage);

  const Position z = kWholePlanes ? 0 : Depth::start(corner.z);
  const Position y = kWholePlanes ? 0 : Height::start(corner.y);
  const Position x = kWholeRows ? 0 : Width::start(corner.x);
  const i64 origin = corner.input_offset() + i64(plane_offset(z, y, x)) * kChannels;
  const i64 elements = i64(planes) * (kInputPlane * kChannels);
  constexpr i64 kReach = (kTileSlices - 1) * Depth::dilation * kInputSlice +
                         (kTileRows - 1) * kInputRow + kRunPacks * kWide;
  Element* const tile = reinterpret_cast<Element*>(&dynamic_shared[0]);
  if (origin >= 0 && origin + kReach <= elements) {
    copy_tile(call.input, origin, tile);
  } else {
    copy_clipped_tile(call.input, origin, elements, tile);
  }
  __syncthreads();

  constexpr u32 kPatches = kTilePlanes * kTileDepth * kTileDown * kTileAcross * kGroups;
  KEEP_ROLLED for (u32 patch = threadIdx.x; patch < kPatches; patch += kBlock) {
    u32 plane = patch;
    const int channel = take<kGroups>(plane) * kGroup;
    Window first = corner;
    first.x += take_of<kTileAcross, kTileDown * kTileDepth * kTilePlanes>(plane) * kPatchWidth;
    first.y += take_of<kTileDown, kTileDepth * kTilePlanes>(plane) * kPatchHeight;
    first.z += take<kTileDepth>(plane);
    first.plane += plane;
    if (first.plane >= planes || first.y >= Position(Height::out) ||
        first.x >= Position(Width::out))
      continue;
    const auto offset = int((origin & (kWide - 1)) + plane * (kInputPlane * kChannels) +
                            (Depth::start(first.z) - z) * kInputSlice +
                            (Height::start(first.y) - y) * kTileRowPitch +
                            (Width::start(first.x) - x) * kChannels + channel);
    pool_patch<kTileTapPitch, kTileRowPitch>(call, tile, offset, first, channel);
  }
}
