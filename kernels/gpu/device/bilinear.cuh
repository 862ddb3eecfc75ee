// bilinear_sample: one sample per place, to which a neighbour outside the limits adds nothing.

template <i64 kLast>
DEVICE Neighbours neighbours_within(Value coordinate) {
  // False for NaN too. The bound is loose, since a float may not hold kLast.
  const bool is_near = coordinate >= -1 && coordinate < 2 * Value(kLast + 1);
  const Value safe = is_near ? coordinate : -2;
  const auto low = Position(floor(safe));
  return {{low, low + 1}, {low >= 0 && low <= kLast, low >= -1 && low < kLast}, safe - floor(safe)};
}

KERNEL(pool_bilinear) {
  const Share share(call);
  if (share.item >= call.batch) return;
  const i64 point = i64(share.item) * kPlaces + share.place;
  const auto coordinates = load<2>(static_cast<const Value*>(call.coordinates) + 2 * point);
  share.store_values(call,
                     sample(call, share, share.item, neighbours_within<kMaxY>(coordinates.at[0]),
                            neighbours_within<kMaxX>(coordinates.at[1])));
}
