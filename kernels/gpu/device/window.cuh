// The geometry of window operators, and what becomes of a reduced window. A tensor is
// [planes][depth][height][width][kChannels], so channels-first has one channel and many planes.

// The taps of one window that lie inside the input.
struct Taps {
  Position first;
  Position count;
};

template <class Spec>
struct Axis : Spec {
  static DEVICE Position start(Position window) {
    if constexpr (Spec::adaptive)
      return Position(Place(window) * Place(Spec::in) / Place(Spec::out));
    else
      return window * Position(Spec::stride) - Position(Spec::pad_begin);
  }

  // The number of taps, inside the input or not.
  static DEVICE Position size(Position window) {
    if constexpr (!Spec::adaptive)
      return Position(Spec::kernel);
    else
      return Position((Place(window + 1) * Place(Spec::in) - 1) / Place(Spec::out)) + 1 -
             start(window);
  }

  static DEVICE Position taps_before(Position window, i64 position) {
    const Place distance = larger<Position>(Position(position) - start(window), 0);
    return smaller(Position((distance + Place(Spec::dilation - 1)) / Place(Spec::dilation)),
                   size(window));
  }

  static DEVICE Taps taps(Position window) {
    if constexpr (Spec::never_clipped) return {start(window), size(window)};
    const Position skipped = taps_before(window, 0);
    return {start(window) + skipped * Position(Spec::dilation),
            taps_before(window, Spec::in) - skipped};
  }

  // This axis's factor of an average's divisor.
  static DEVICE Position counted(Position window) {
    if constexpr (Spec::counts_all) return size(window);
    return taps_before(window, Spec::counted_end) - taps_before(window, Spec::counted_begin);
  }

  // Appends the number of the tap at `position` to a row-major number.
  static DEVICE i64 append_tap(i64 number, Position window, Place position) {
    return number * size(window) +
           Place(Position(position) - start(window)) / Place(Spec::dilation);
  }
};

using Depth = Axis<DepthSpec>;
using Height = Axis<HeightSpec>;
using Width = Axis<WidthSpec>;

constexpr i64 kInputPlane = Depth::in * Height::in * Width::in;
constexpr i64 kOutputPlane = Depth::out * Height::out * Width::out;

struct Window {
  Item plane;
  Position z;
  Position y;
  Position x;

  // Windows are numbered as they lie in the output.
  static DEVICE Window numbered(Item number) {
    const auto x = Position(take<Width::out>(number));
    const auto y = Position(take<Height::out>(number));
    const auto z = Position(take<Depth::out>(number));
    return {number, z, y, x};
  }

  DEVICE i64 input_offset() const { return i64(plane) * (kInputPlane * kChannels); }

  DEVICE i64 output_offset() const {
    const Position pixel = (z * Position(Height::out) + y) * Position(Width::out) + x;
    return (i64(plane) * kOutputPlane + pixel) * kChannels;
  }
};

DEVICE Position plane_offset(Position z, Position y, Position x) {
  // Unsigned, since a position in the padding may wrap. Such an offset is never used.
  return Position((Place(z) * Place(Height::in) + Place(y)) * Place(Width::in) + Place(x));
}

template <class Number>
DEVICE Number divisor_of(const Window& window) {
  if constexpr (kDivisor > 0) return Number(kDivisor);
  const Number counted = Number(Depth::counted(window.z)) * Number(Height::counted(window.y)) *
                         Number(Width::counted(window.x));
  return larger<Number>(counted, 1);
}

template <class Total>
DEVICE int rounded_mean(Total total, const Window& window) {
  using Unsigned = Select<kLargeDivisor, u64, u32>;
  const auto divisor = kLargeDivisor ? Unsigned(smaller(divisor_of<double>(window), 0x1p61))
                                     : divisor_of<Unsigned>(window);
  const Unsigned raised = 2 * Unsigned(total < 0 ? -total : total) + divisor;
  Unsigned magnitude = raised / (2 * divisor);
  if (kHalfEven && magnitude * 2 * divisor == raised) magnitude &= ~Unsigned(1);
  const int bounded = int(smaller<Unsigned>(magnitude, 255));
  constexpr int kLowest = kIsSigned ? -128 : 0;
  return total < 0 ? larger(-bounded, kLowest) : smaller(bounded, kLowest + 255);
}

template <class Total>
DEVICE auto value_of(Total total, const Window& window) {
  if constexpr (!kAverages)
    return total;
  else if constexpr (kIsInteger)
    return rounded_mean(total, window);
  else if constexpr (kLargeDivisor)
    return total / divisor_of<double>(window);
  else if constexpr (kSameDivisor)
    return total * (1 / Total(divisor_of<u32>({})));
  else
    return total * reciprocal(Total(divisor_of<u32>(window)));
}

DEVICE i64 index_of(Place place, const Window& window, Position channel) {
  if (place == kNowhere) return -1;
  const i64 planes_before = kIndexesTensor ? window.input_offset() + channel * kInputPlane : 0;
  if constexpr (!kIndexesWindow && !kIndexesColumnMajor) return planes_before + i64(place);
  const Place x = take<Width::in>(place);
  const Place y = take<Height::in>(place);
  if constexpr (kIndexesColumnMajor)
    return planes_before + (x * Height::in + y) * Depth::in + place;
  const i64 slice = Depth::append_tap(0, window.z, place);
  return Width::append_tap(Height::append_tap(slice, window.y, y), window.x, x);
}

DEVICE Result result_of(const State& state, const Window& window, Position channel) {
  return {element_of(Value(value_of(Reducer::value(state), window))),
          index_of(place_of(state), window, channel)};
}

#if CAN_OVERFLOW
// Stores `channels` outputs of a window, from careful sums.
DEVICE void store_carefully(const Call& call, const Window& window, Position first, int channels) {
  const Taps depth = Depth::taps(window.z);
  const Taps height = Height::taps(window.y);
  const Taps width = Width::taps(window.x);
  KEEP_ROLLED for (Position channel = first; channel < first + channels; ++channel) {
    const Element* input = call.input + window.input_offset() + channel;
    const auto add_taps = [&](CarefulSum& total) {
      KEEP_ROLLED for (Position z = 0; z < depth.count; ++z) {
        KEEP_ROLLED for (Position y = 0; y < height.count; ++y) {
          KEEP_ROLLED for (Position x = 0; x < width.count; ++x) {
            const Position place = plane_offset(depth.first + z * Position(Depth::dilation),
                                                height.first + y * Position(Height::dilation),
                                                width.first + x * Position(Width::dilation));
            total.add(widen(input[i64(place) * kChannels]));
          }
        }
      }
    };
    call.output[window.output_offset() + channel] =
        careful_quotient(add_taps, divisor_of<double>(window));
  }
}
#endif
