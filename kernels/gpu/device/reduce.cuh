// A team per window, or per one of its kParts parts. It takes any window, and visits no padding.

// Steps cover the largest box of taps that a window has, so that only constants divide.
constexpr i64 kStepsAcross = Width::max_taps / kTapsPerLoad;
constexpr i64 kSteps =
    kGlobal ? kInputPlane / kTapsPerLoad : Depth::max_taps * Height::max_taps * kStepsAcross;
constexpr i64 kStepsPerPart = kPiecesOf<kSteps, kParts>;

DEVICE Item windows_of(const Call& call) {
  return call.batch * Item(kPlanesPerImage * kOutputPlane);
}

DEVICE void store_window(const Call& call, const Member& member, const Window& window,
                         const States& totals) {
#if CAN_OVERFLOW
  if (is_suspect(totals)) return store_carefully(call, window, member.channel, kGroup);
#endif
  Pack<Result, kGroup> results;
  UNROLL for (int i = 0; i < kGroup; ++i) {
    results.at[i] = result_of(totals.at[i], window, member.channel + i);
  }
  store_results(call, window.output_offset() + member.channel, results);
}

KERNEL(pool_reduce) {
  const Member member(call, windows_of(call) * kParts);
  const Window window = Window::numbered(member.item / kParts);
  const auto first = Position(member.item % kParts) * Position(kStepsPerPart);
  const Position steps = smaller(Position(kStepsPerPart), Position(kSteps) - first);
  const Taps depth = Depth::taps(window.z);
  const Taps height = Height::taps(window.y);
  const Taps width = Width::taps(window.x);
  const i64 origin = window.input_offset() + member.channel;

  const States totals = combine(fold(member, steps, [&](Position step, bool wanted) {
    if (kGlobal) return load_tap(call, origin, (first + step) * kTapsPerLoad, wanted);
    Place z = first + step;
    const Place x = take < kGlobal ? 1 : kStepsAcross > (z)*kTapsPerLoad;
    const Place y = take<Height::max_taps>(z);
    const bool inside =
        wanted & (z < Place(depth.count)) & (y < Place(height.count)) & (x < Place(width.count));
    const Position place = plane_offset(depth.first + z * Place(Depth::dilation),
                                        height.first + y * Place(Height::dilation),
                                        width.first + x * Place(Width::dilation));
    return load_tap(call, origin, place, inside);
  }));
  if (!member.leads()) return;
  if constexpr (kParts == 1)
    store_window(call, member, window, totals);
  else
    store(part_totals(call, member.item, member), totals);
}

#if HAS_MERGE
KERNEL(pool_merge) {
  const Member member(call, windows_of(call));
  const States totals = merge_parts(call, member, i64(member.item) * kParts, kParts);
  if (member.leads()) store_window(call, member, Window::numbered(member.item), totals);
}
#endif
