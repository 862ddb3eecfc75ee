// The reductions. Each has a State that is made `of` one element and can be merged in any order.

// A coordinate or offset in one plane, or a row of the input.
using Position = Select<kLongAxes, i64, int>;
// Where a winner lies. Unsigned, so that kNowhere loses every tie.
using Place = Select<kLongAxes, u64, u32>;
constexpr Place kNowhere = ~Place(0);

template <class Number, bool kLargest>
struct Extreme {
  using State = Number;

  static DEVICE State of(Number value, Place) { return value; }
  static DEVICE State merge(State a, State b) {
    if constexpr (kLargest)
      return larger(a, b);
    else
      return smaller(a, b);
  }
  static DEVICE Number value(State state) { return state; }
};

template <class Number, bool kLargest>
struct PlacedExtreme {
  struct State {
    Number value;
    Place place;
  };

  static DEVICE State of(Number value, Place place) { return {value, place}; }
  static DEVICE Number value(State state) { return state.value; }

  static DEVICE State merge(State a, State b) {
    const bool a_is_nan = a.value != a.value;
    const bool b_is_nan = b.value != b.value;
    const bool better = (kLargest ? b.value > a.value : b.value < a.value) | (b_is_nan & !a_is_nan);
    const bool tied = (a.value == b.value) | (a_is_nan & b_is_nan);
    const bool b_wins = better | (tied & (b.place < a.place));
    return {b_wins ? b.value : a.value, b_wins ? b.place : a.place};
  }
};

// Adds up the elements themselves (kPower 0), their magnitudes (1) or their squares (2).
template <class Number, class Total, int kPower>
struct Sum {
  using State = Total;

  static DEVICE State of(Number value, Place) {
    const State term = value;
    if constexpr (kPower == 0)
      return term;
    else
      return kPower == 1 ? fabs(term) : term * term;
  }

  static DEVICE State merge(State a, State b) { return a + b; }

  static DEVICE State value(State state) {
    if constexpr (kPower == 2)
      return sqrt(state);
    else
      return state;
  }
};

// A p-norm, as its largest magnitude and the sum of powers relative to that, which cannot overflow.
template <class Number, class Real, class Exponent>
struct Norm {
  struct State {
    Real largest;
    Real powers;
  };

  static DEVICE State of(Number value, Place) { return {fabs(Real(value)), Real(value != 0)}; }

  static DEVICE State merge(State a, State b) {
    const Real largest = larger(a.largest, b.largest);
    const Real ratio = a.largest == b.largest ? 1 : smaller(a.largest, b.largest) / largest;
    const Real weight = pow(ratio, Real(Exponent::value));
    return {largest,
            a.largest < b.largest ? a.powers * weight + b.powers : a.powers + b.powers * weight};
  }

  static DEVICE Real value(State state) {
    return state.largest * pow(state.powers, Real(1 / Exponent::value));
  }
};

using Reducer = REDUCER;
using State = Reducer::State;
static_assert(sizeof(State) <= kStateBytes);

// Loads elements if they are `inside`, and otherwise gives ones that change no result.
template <int kCount, class Offset>
DEVICE Pack<Element, kCount> load_or_neutral(bool inside, const Element* data, Offset offset) {
  Pack<Element, kCount> pack;
  UNROLL for (Element& element : pack.at) element = bit_copy<Element>(kNeutralBits);
  if (inside) pack = load<kCount>(data + offset);
  return pack;
}

DEVICE State neutral_state() {
  return Reducer::of(widen(bit_copy<Element>(kNeutralBits)), kNowhere);
}

template <class Any>
DEVICE Place place_of(const Any& state) {
  if constexpr (kHasIndices)
    return state.place;
  else
    return kNowhere;
}

template <class Number>
DEVICE bool is_finite(Number value) {
  return value - value == 0;
}

#if CAN_OVERFLOW
// A sum can leave its type's range although its mean would fit. Where that may have happened, a
// kernel takes the terms again with this: in f64, and with Kahan's compensation.
struct CarefulSum {
  double scale = 1;
  double sum = 0;
  double excess = 0;

  DEVICE void add(double term) {
    const double corrected = term * scale - excess;
    const double next = sum + corrected;
    excess = is_finite(next) ? next - sum - corrected : 0;
    sum = next;
  }
};

// By Newton's method. An f64 division is a subroutine, whose call would take registers from the
// whole kernel.
DEVICE double divided(double number, double divisor) {
#ifdef __CUDA_ARCH__
  double inverse;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(divisor));
#else
  double inverse = 1 / divisor;
#endif
  UNROLL for (int step = 0; step < 3; ++step) inverse += inverse * (1 - divisor * inverse);
  const double rough = number * inverse;
  return is_finite(rough) ? rough + (number - rough * divisor) * inverse : rough;
}

// Σ terms ÷ divisor, where `add_terms(sum)` adds each. It is scaled down only if f64 overflows too.
template <class Terms>
DEVICE Element careful_quotient(Terms add_terms, double divisor) {
  CarefulSum total;
  KEEP_ROLLED for (int attempt = 0; attempt < 2; ++attempt) {
    total = {attempt == 0 ? 1 : 0x1p-64};
    add_terms(total);
    if (is_finite(total.sum)) break;
  }
  return element_of(Value(divided(total.sum, divisor) * (total.scale == 1 ? 1 : 0x1p64)));
}

DEVICE bool is_suspect(State total) { return !is_finite(total); }
#endif

// One element of the output, and of the indices.
struct Result {
  Element value;
  i64 index;
};

template <int kCount>
DEVICE void store_results(const Call& call, i64 offset, const Pack<Result, kCount>& results) {
  Pack<Element, kCount> values;
  Pack<IndexElement, kCount> indices;
  UNROLL for (int i = 0; i < kCount; ++i) {
    values.at[i] = results.at[i].value;
    indices.at[i] = IndexElement(results.at[i].index);
  }
  store(call.output + offset, values);
  if constexpr (kHasIndices) store(static_cast<IndexElement*>(call.indices) + offset, indices);
}
