// A team of kLanes × kColumns threads reduces one item, a window or a sequence, for a stripe of its
// channels. Lanes take its taps in turn. Columns take neighbouring channels, and so coalesce.

// A load takes kVector channels or, if there is only one, kVector taps.
constexpr int kGroup = kChannels == 1 ? 1 : kVector;
constexpr int kTapsPerLoad = kVector / kGroup;
constexpr int kTeam = kLanes * kColumns;

using States = Pack<State, kGroup>;

struct Member {
  Item item;
  Position channel;
  int lane;
  bool active;  // the others only keep the shuffles and the barrier company

  DEVICE Member(const Call& call, Item items) : item(call.thread()) {
    const auto column = Position(take<kColumns>(item));
    lane = int(take<kLanes>(item));
    const auto stripe = Position(take<kPiecesOf<kChannels / kGroup, kColumns>>(item));
    channel = (stripe * kColumns + column) * kGroup;
    active = item < items && channel < kChannels;
  }

  DEVICE bool leads() const { return active && lane == 0; }
};

DEVICE States neutral_states() {
  States states;
  UNROLL for (State& state : states.at) state = neutral_state();
  return states;
}

DEVICE void absorb(States& totals, const States& more) {
  UNROLL for (int i = 0; i < kGroup; ++i) totals.at[i] = Reducer::merge(totals.at[i], more.at[i]);
}

#if CAN_OVERFLOW
DEVICE bool is_suspect(const States& totals) {
  State all = 0;
  UNROLL for (const State total : totals.at) all += total;
  return is_suspect(all);
}
#endif

struct Loaded {
  Pack<Element, kVector> pack;
  Place place;
};

// Loads the tap that is `place` pixels or rows past `origin`.
DEVICE Loaded load_tap(const Call& call, i64 origin, Position place, bool inside) {
  return {load_or_neutral<kVector>(inside, call.input, origin + i64(place) * kChannels),
          inside ? Place(place) : kNowhere};
}

DEVICE void absorb(States& totals, const Loaded& loaded) {
  UNROLL for (int i = 0; i < kVector; ++i) {
    const Place place = loaded.place == kNowhere ? kNowhere : loaded.place + i / kGroup;
    State& total = totals.at[i % kGroup];
    total = Reducer::merge(total, Reducer::of(widen(loaded.pack.at[i]), place));
  }
}

// This lane's share of the steps [0, count). `fetch(step, wanted)` is called kUnroll times before
// any result is used, to keep that many loads in flight. Rounds of about √count
// steps keep a long sum accurate.
template <class Fetch>
DEVICE States fold(const Member& member, Position count, Fetch fetch) {
  constexpr int kStride = kUnroll * kLanes;
  const Position length =
      kStride * Position(larger(sqrt(float(larger<Position>(count, 0)) / kStride), 4.0F));
  const Position end = member.active ? count : 0;
  States totals = neutral_states();
  KEEP_ROLLED for (Position round = member.lane; round < end; round += length) {
    States partials = neutral_states();
    KEEP_ROLLED for (Position step = round; step < smaller(end, round + length); step += kStride) {
      decltype(fetch(0, true)) fetched[kUnroll];
      UNROLL for (int i = 0; i < kUnroll; ++i) {
        fetched[i] = fetch(step + i * kLanes, step + i * kLanes < end);
      }
      UNROLL for (int i = 0; i < kUnroll; ++i) absorb(partials, fetched[i]);
    }
    absorb(totals, partials);
  }
  return totals;
}

// Gives lane 0 the whole team's totals. Every thread of the block must call it.
DEVICE States combine(States totals) {
  UNROLL for (int mask = kColumns; mask < kTeam && mask < kWave; mask *= 2) {
    auto words = bit_copy<Pack<u32, sizeof(States) / 4>>(totals);
    UNROLL for (u32& word : words.at) word = exchange_word(word, mask);
    absorb(totals, bit_copy<States>(words));
  }
  // Each span of this many threads now has its totals in its first kColumns.
  constexpr int kSpan = kColumns > kWave ? kColumns : kWave;
  if constexpr (kTeam > kSpan) {
    const u32 column = threadIdx.x % kSpan;
    States* const spans = reinterpret_cast<States*>(&dynamic_shared[0]);
    const u32 slot = threadIdx.x / kSpan * kColumns + column;
    if (column < kColumns) spans[slot] = totals;
    __syncthreads();
    if (threadIdx.x % kTeam < kColumns) {
      for (int span = 1; span < kTeam / kSpan; ++span)
        absorb(totals, spans[slot + span * kColumns]);
    }
  }
  return totals;
}

// An item that is cut into parts leaves their totals in the workspace, for a second kernel.
DEVICE State* part_totals(const Call& call, i64 part, const Member& member) {
  return static_cast<State*>(call.workspace) + part * kChannels + member.channel;
}

DEVICE States merge_parts(const Call& call, const Member& member, i64 first, Position parts) {
  return combine(fold(member, parts, [&](Position part, bool wanted) {
    States states = neutral_states();
    if (wanted) states = load<kGroup>(part_totals(call, first + part, member));
    return states;
  }));
}
