// One thread's patch of kPatchHeight × kPatchWidth windows, reduced in registers: along each input
// row first, and then down. Every loop unrolls, so an input that windows share is loaded once.

// A load takes kVector channels or, if there is only one, kVector neighbours in a row.
constexpr int kGroup = kChannels == 1 ? 1 : kVector;
constexpr int kPixelsPerLoad = kVector / kGroup;
constexpr i64 kGroups = kChannels / kGroup;
constexpr i64 kPatchesDown = kPiecesOf<Height::out, kPatchHeight>;
constexpr i64 kPatchesAcross = kPiecesOf<Width::out, kPatchWidth>;

// The pixels between the first aligned load of a row and its first tap.
constexpr int kLead = (kPixelsPerLoad - Width::pad_begin % kPixelsPerLoad) % kPixelsPerLoad;
constexpr int kInputRows = (kPatchHeight - 1) * Height::stride + Height::span;
constexpr int kInputColumns = kLead + (kPatchWidth - 1) * Width::stride + Width::span;
constexpr int kRowLoads = kPiecesOf<kInputColumns, kPixelsPerLoad>;

using Cells = Pack<State, kRowLoads * kVector>;
using PatchRow = Pack<State, kPatchWidth * kGroup>;

// Whether the position `offset` past a patch's start is in the input. Most offsets are inside for
// every patch, and then this is a constant.
template <class Along, int kPatch>
DEVICE bool holds(Position start, int offset) {
  constexpr i64 kLastStart = (Along::out - 1) / kPatch * kPatch * Along::stride - Along::pad_begin;
  return (offset >= Along::pad_begin || start + offset >= 0) &
         (kLastStart + offset < Along::in || start + offset < Position(Along::in));
}

// Which of the taps of the patch's window `down` lies in the input row `row`, or −1.
DEVICE int tap_in_row(int down, int row) {
  const i64 distance = row - down * Height::stride;
  const bool hits = distance >= 0 && distance < Height::span && distance % Height::dilation == 0;
  return hits ? int(distance / Height::dilation) : -1;
}

template <bool kInterior, class Offset>
DEVICE Cells load_row(const Element* data, Offset offset, bool row_inside, Position x,
                      Place place) {
  Cells cells;
  UNROLL for (int i = 0; i < kRowLoads; ++i) {
    const int column = i * kPixelsPerLoad - kLead;
    const bool inside = kInterior || (row_inside & holds<Width, kPatchWidth>(x, column));
    const auto pack = load_or_neutral<kVector>(inside, data, offset + Offset(column * kChannels));
    UNROLL for (int j = 0; j < kVector; ++j) {
      const Place own = inside ? place + column + j / kGroup : kNowhere;
      cells.at[i * kVector + j] = Reducer::of(widen(pack.at[j]), own);
    }
  }
  return cells;
}

// Folds outwards from the first tap that is a multiple of `kernel` taps into the row. Overlapping
// windows then have their partial results in common, as in van Herk's method, and the compiler
// computes each once.
DEVICE State reduce_across(const Cells& cells, int across, int member) {
  constexpr int kTaps = Width::kernel;
  const int start = across * Width::stride;
  const int pivot = (kTaps - start / Width::dilation % kTaps) % kTaps;
  const State* taps = cells.at + (kLead + start) * kGroup + member;
  constexpr int kStep = Width::dilation * kGroup;
  State right = taps[pivot * kStep];
  State left = taps[larger(pivot - 1, 0) * kStep];
  UNROLL for (int step = 1; step < kTaps; ++step) {
    if (pivot + step < kTaps) right = Reducer::merge(right, taps[(pivot + step) * kStep]);
    if (pivot - step > 0) left = Reducer::merge(taps[(pivot - step - 1) * kStep], left);
  }
  return pivot == 0 ? right : Reducer::merge(left, right);
}

DEVICE void store_patch_row(const Call& call, const PatchRow& states, Window first,
                            Position channel) {
  // The largest power of two that divides both.
  constexpr i64 kAlignedRun = (kPatchWidth | Width::out) & -(kPatchWidth | Width::out);
  constexpr int kRun = kChannels == 1 ? kAlignedRun : kGroup;
  const i64 offset = first.output_offset() + channel;
  UNROLL for (int i = 0; i < kPatchWidth * kGroup; i += kRun) {
    if (Width::out % kPatchWidth != 0 && first.x + i / kGroup >= Position(Width::out)) continue;
    Pack<Result, kRun> results;
    UNROLL for (int j = 0; j < kRun; ++j) {
      const Window window{first.plane, first.z, first.y, first.x + (i + j) / kGroup};
      results.at[j] = result_of(states.at[i + j], window, channel + j % kGroup);
    }
    store_results(call, offset + i / kGroup * kChannels, results);
  }
}

template <bool kInterior, i64 kTapPitch, i64 kRowPitch, class Offset>
DEVICE void reduce_patch(const Call& call, const Element* data, Offset origin, Window first,
                         Position channel) {
  const Position z = Depth::start(first.z);
  const Position y = Height::start(first.y);
  const Position x = Width::start(first.x);
  PatchRow totals[kPatchHeight];
  UNROLL for (int slice = 0; slice < Depth::kernel; ++slice) {
    const int depth = slice * int(Depth::dilation);
    UNROLL for (int row = 0; row < kInputRows; ++row) {
      const bool inside = holds<Depth, 1>(z, depth) & holds<Height, kPatchHeight>(y, row);
      const Cells cells =
          load_row<kInterior>(data, origin + slice * Offset(kTapPitch) + Offset(row * kRowPitch),
                              inside, x, plane_offset(z + depth, y + row, x));
      UNROLL for (int i = 0; i < kPatchWidth * kGroup; ++i) {
        const State partial = reduce_across(cells, i / kGroup, i % kGroup);
        UNROLL for (int down = 0; down < kPatchHeight; ++down) {
          const int tap = tap_in_row(down, row);
          State& total = totals[down].at[i];
          if (tap >= 0) total = tap == 0 && slice == 0 ? partial : Reducer::merge(total, partial);
        }
      }
    }
  }
#if CAN_OVERFLOW
  // One test serves the patch, since a sum of its totals is finite only if each is.
  State all = 0;
  UNROLL for (const PatchRow& row : totals) {
    UNROLL for (const State total : row.at) all += total;
  }
  if (is_suspect(all)) {
    KEEP_ROLLED for (int i = 0; i < kPatchHeight * kPatchWidth; ++i) {
      const Window window{first.plane, first.z, first.y + i / kPatchWidth,
                          first.x + i % kPatchWidth};
      if (window.y < Position(Height::out) && window.x < Position(Width::out))
        store_carefully(call, window, channel, kGroup);
    }
    return;
  }
#endif
  UNROLL for (int down = 0; down < kPatchHeight; ++down) {
    if (Height::out % kPatchHeight != 0 && first.y + down >= Position(Height::out)) continue;
    store_patch_row(call, totals[down], {first.plane, first.z, first.y + down, first.x}, channel);
  }
}

template <class Along, int kPatch>
DEVICE bool holds_all(Position window, int first, int last) {
  return holds<Along, kPatch>(Along::start(window), first) &
         holds<Along, kPatch>(Along::start(window), last);
}

// `data[origin]` is the first tap of the window `first`, even if that is in the padding. The taps
// of the depth axis are kTapPitch apart there, and rows kRowPitch.
template <i64 kTapPitch, i64 kRowPitch, class Offset>
DEVICE void pool_patch(const Call& call, const Element* data, Offset origin, Window first,
                       Position channel) {
  // In long rows few waves touch an edge, and the others need not check each load.
  if constexpr (kChannels == 1 && kPatchesAcross >= 256 &&
                !(Depth::never_clipped && Height::never_clipped && Width::never_clipped)) {
    if (holds_all<Depth, 1>(first.z, 0, Depth::span - 1) &
        holds_all<Height, kPatchHeight>(first.y, 0, kInputRows - 1) &
        holds_all<Width, kPatchWidth>(first.x, -kLead, (kRowLoads - 1) * kPixelsPerLoad - kLead)) {
      return reduce_patch<true, kTapPitch, kRowPitch>(call, data, origin, first, channel);
    }
  }
  reduce_patch<false, kTapPitch, kRowPitch>(call, data, origin, first, channel);
}
