// roi_align: a grid of samples per bin. Their places are worked out in f64, since an error in the
// last bit of an f32 coordinate is many bits of a weight, and can move a sample out of the image.

// The samples of one bin along one axis.
template <i64 kExtent, i64 kBins>
struct Grid {
  double count;  // of all its samples; a box may be any size
  double origin;
  double step;
  double skipped = 0;  // these lie before the image
  i64 visited = 0;

  DEVICE Grid(double low, double high, Position bin) {
    constexpr double kShift = kAlignsCorners ? 0.5 : 0;
    const double start = rounded_product(low, kScale) - kShift;
    const double side = rounded_product(high, kScale) - kShift - start;
    const double bin_side = (kAlignsCorners ? side : larger(side, 1.0)) / kBins;
    count = kRatio > 0 ? double(kRatio) : ceil(bin_side);
    origin = start + rounded_product(bin, bin_side);
    step = bin_side / count;
    if (side - side != 0 || count < 1) return;  // the first is true unless the side is finite
    // Several adaptive samples are over half a pixel apart, which bounds those in the image.
    if (kRatio == 0 && count > 1 && origin < -2) skipped = floor((-1 - origin) / step) - 1;
    visited = kRatio > 0 ? kRatio : i64(smaller(larger(count - skipped, 0.0), 2.0 * kExtent + 8));
  }

  DEVICE double place(i64 number) const {
    return origin + rounded_product(skipped + double(number) + 0.5, step);
  }

  static DEVICE bool holds(double place) { return place >= -1 && place <= kExtent; }

  static DEVICE Neighbours neighbours(double place) {
    const double clamped = fmin(fmax(place, 0.0), kExtent - 1.0);
    const auto low = Position(clamped);
    return {{low, smaller(low + 1, Position(kExtent - 1))}, {true, true}, Value(clamped - low)};
  }
};

DEVICE void absorb(Values& totals, const Values& more) {
  UNROLL for (int i = 0; i < kPacks * kVector; ++i) {
    totals.at[i] = kTakesMax ? larger(totals.at[i], more.at[i]) : totals.at[i] + more.at[i];
  }
}

DEVICE Values neutral_values() {
  Values values;
  UNROLL for (Value& value : values.at) value = kTakesMax ? bit_copy<float>(0xff800000U) : 0;
  return values;
}

KERNEL(pool_roi_align) {
  const Share share(call);
  if (share.item >= Item(call.count)) return;
  const Value* box = static_cast<const Value*>(call.boxes) + 5 * i64(share.item);
  const Grid<kHeight, kBinsDown> rows(box[2], box[4], share.place / Position(kBinsAcross));
  const Grid<kWidth, kBinsAcross> columns(box[1], box[3], share.place % Position(kBinsAcross));
  const bool has_image = box[0] >= 0 && double(box[0]) < double(call.batch);

  // Each sample is scaled before it is added, so that no sum leaves the range.
  const Value weight = kTakesMax ? 1 : Value(1 / (rows.count * columns.count));
  Values totals = neutral_values();
  i64 samples = 0;
  KEEP_ROLLED for (i64 row = 0; has_image && row < rows.visited; ++row) {
    const double y = rows.place(row);
    if (!rows.holds(y)) continue;
    Values partials = neutral_values();
    KEEP_ROLLED for (i64 column = 0; column < columns.visited; ++column) {
      const double x = columns.place(column);
      if (!columns.holds(x)) continue;
      Values values = sample(call, share, i64(box[0]), rows.neighbours(y), columns.neighbours(x));
      UNROLL for (Value& value : values.at) value *= weight;
      absorb(partials, values);
      ++samples;
    }
    absorb(totals, partials);
  }

  // A sample outside the image is 0.
  const double all = samples == 0 ? 1 : rows.count * columns.count;
  if (kTakesMax && double(samples) < all) absorb(totals, Values{});

  share.store_values(call, totals);
}
