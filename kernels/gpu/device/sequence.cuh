// A team per sequence or, with HAS_MERGE, per piece of one. A row is a tap, and a column a channel.

struct Rows {
  Position begin;
  Position end;
};

// The host cannot check offsets without waiting, so whatever they are, the rows lie in the input.
DEVICE Rows rows_of(const Call& call, Item sequence) {
  const i64* offsets = static_cast<const i64*>(call.offsets);
  const i64 begin = smaller(larger<i64>(offsets[sequence], 0), call.count);
  return {Position(begin), Position(smaller(larger(offsets[sequence + 1], begin), call.count))};
}

DEVICE States reduce_rows(const Call& call, const Member& member, Rows rows) {
  return combine(fold(member, rows.end - rows.begin, [&](Position step, bool wanted) {
    return load_tap(call, member.channel, rows.begin + step, wanted);
  }));
}

DEVICE void store_sequence(const Call& call, const Member& member, Item sequence, Rows rows,
                           const States& totals) {
  using Total = decltype(Reducer::value(State()));
  const auto length = Total(rows.end - rows.begin);
  const Total divisor = kDividesByLength ? length : kDividesByRoot ? sqrt(length) : 1;
  const Total scale = 1 / divisor;
  Pack<Result, kGroup> results;
  UNROLL for (int i = 0; i < kGroup; ++i) {
    const Element value = element_of(Value(Reducer::value(totals.at[i]) * scale));
    const Result empty{bit_copy<Element>(kPadBits), -1};
    results.at[i] = rows.begin == rows.end ? empty : Result{value, i64(place_of(totals.at[i]))};
  }
  store_results(call, i64(sequence) * kChannels + member.channel, results);
#if CAN_OVERFLOW
  if (is_suspect(totals)) {
    KEEP_ROLLED for (Position channel = member.channel; channel < member.channel + kGroup;
                     ++channel) {
      const auto add_rows = [&](CarefulSum& total) {
        KEEP_ROLLED for (Position row = rows.begin; row < rows.end; ++row)
            total.add(widen(call.input[i64(row) * kChannels + channel]));
      };
      call.output[i64(sequence) * kChannels + channel] = careful_quotient(add_rows, divisor);
    }
  }
#endif
}

#if !HAS_MERGE

KERNEL(pool_ragged) {
  const Member member(call, call.batch);
  Rows rows = member.active ? rows_of(call, member.item) : Rows{};
  if (kTakesFirst) rows.end = smaller(rows.end, rows.begin + 1);
  if (kTakesLast) rows.begin = larger(rows.begin, rows.end - 1);
  const States totals = reduce_rows(call, member, rows);
  if (member.leads()) store_sequence(call, member, member.item, rows, totals);
}

#else

// The rows are cut wherever a sequence begins and at every multiple of kChunkRows. The piece of
// sequence s in chunk c gets the number s + c, so the pieces are numbered without a prefix sum.
DEVICE Item piece_of(Item sequence, Position row) {
  return sequence + Item(Place(row) / kChunkRows);
}

DEVICE Item sequence_with(const Call& call, Item piece) {
  Item low = 0;
  Item high = call.batch;
  while (high - low > 1) {
    const Item middle = low + (high - low) / 2;
    if (piece_of(middle, rows_of(call, middle).begin) <= piece)
      low = middle;
    else
      high = middle;
  }
  return low;
}

DEVICE Position pieces_in(Rows rows) {
  return Position(piece_of(1, rows.end) - piece_of(0, rows.begin));
}

KERNEL(pool_chunks) {
  const Member member(call, piece_of(call.batch, rows_of(call, call.batch - 1).end));
  const Item sequence = sequence_with(call, member.item);
  const Rows rows = rows_of(call, sequence);
  const auto chunk =
      Position(member.active ? smaller(i64(member.item - sequence) * kChunkRows, call.count) : 0);
  const States totals =
      reduce_rows(call, member, {larger(rows.begin, chunk), smaller(rows.end, chunk + kChunkRows)});
  if (!member.leads()) return;
  if (pieces_in(rows) == 1)
    store_sequence(call, member, sequence, rows, totals);
  else
    store(part_totals(call, member.item, member), totals);
}

KERNEL(pool_merge) {
  const Member member(call, call.batch);
  const Rows rows = member.active ? rows_of(call, member.item) : Rows{};
  const bool is_cut = pieces_in(rows) > 1;
  const States totals =
      merge_parts(call, member, piece_of(member.item, rows.begin), is_cut ? pieces_in(rows) : 0);
  if (member.leads() && is_cut) store_sequence(call, member, member.item, rows, totals);
}

#endif
