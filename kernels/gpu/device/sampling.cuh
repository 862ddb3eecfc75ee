// Bilinear samples of kPacks × kVector channels per thread, which share the work on coordinates.
// Neighbouring threads take neighbouring elements of the output.

using Position = Select<kLongAxes, i64, int>;
using Values = Pack<Value, kPacks * kVector>;

constexpr i64 kPixels = kHeight * kWidth;
constexpr i64 kTeams = kPiecesOf<kChannels / kVector, kPacks>;
// The channels between one pack of a thread and its next.
constexpr i64 kPackStep = kChannelsLast ? kTeams * kVector : 1;

// A thread's part of an output of [items][kPlaces][channels] or [items][channels][kPlaces].
struct Share {
  Item item;
  Position place;
  Position channel;

  DEVICE explicit Share(const Call& call) : item(call.thread()) {
    if (kChannelsLast) channel = Position(take<kTeams>(item)) * kVector;
    place = Position(take<kPlaces>(item));
    if (!kChannelsLast) channel = Position(take<kTeams>(item)) * kPacks;
  }

  DEVICE bool has(int pack) const {
    return kChannels % (kPacks * kVector) == 0 || channel + pack * kPackStep < kChannels;
  }

  // In a tensor with kExtent pixels or places per channel.
  template <i64 kExtent>
  DEVICE i64 offset(i64 outer, Position inner, int pack) const {
    const i64 own = channel + pack * kPackStep;
    return kChannelsLast ? (outer * kExtent + inner) * kChannels + own
                         : (outer * kChannels + own) * kExtent + inner;
  }

  DEVICE void store_values(const Call& call, const Values& values) const {
    UNROLL for (int pack = 0; pack < kPacks; ++pack) {
      Pack<Element, kVector> elements;
      UNROLL for (int i = 0; i < kVector; ++i) elements.at[i] =
          element_of(values.at[pack * kVector + i]);
      if (has(pack)) store(call.output + offset<kPlaces>(item, place, pack), elements);
    }
  }
};

// The two neighbours of a coordinate along one axis.
struct Neighbours {
  Position position[2];
  bool inside[2];
  Value fraction;

  DEVICE Value weight(int side) const { return side == 0 ? 1 - fraction : fraction; }
};

DEVICE Values sample(const Call& call, const Share& share, i64 image, const Neighbours& y,
                     const Neighbours& x) {
  Values sums{};
  UNROLL for (int pack = 0; pack < kPacks; ++pack) {
    Pack<Element, kVector> corners[4] = {};
    UNROLL for (int corner = 0; corner < 4; ++corner) {
      const Position pixel = y.position[corner / 2] * Position(kWidth) + x.position[corner % 2];
      if (share.has(pack) & y.inside[corner / 2] & x.inside[corner % 2]) {
        corners[corner] = load<kVector>(call.input + share.offset<kPixels>(image, pixel, pack));
      }
    }
    UNROLL for (int corner = 0; corner < 4; ++corner) {
      const Value weight = y.weight(corner / 2) * x.weight(corner % 2);
      UNROLL for (int i = 0; i < kVector; ++i) {
        sums.at[pack * kVector + i] += weight * widen(corners[corner].at[i]);
      }
    }
  }
  return sums;
}
