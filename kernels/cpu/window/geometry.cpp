#include "kernels/cpu/window/geometry.h"

#include <utility>

namespace pooltune::cpu {
namespace {

// Whether a window over `outer` and the whole of `inner` is one stretch of the two laid flat.
bool can_merge(const Axis& outer, const Axis& inner) {
  const double longest =
      static_cast<double>(outer.span() + outer.pad_begin + outer.stride + outer.in);
  return inner.is_global() && inner.taps(0).counted == inner.in && !outer.adaptive &&
         outer.dilation == 1 && longest * static_cast<double>(inner.in) < 0x1p60;
}

Axis merged(Axis outer, const Axis& inner) {
  for (i64* length : {&outer.in, &outer.kernel, &outer.stride, &outer.pad_begin,
                      &outer.counted_begin, &outer.counted_end}) {
    *length *= inner.in;
  }
  return outer;
}

}  // namespace

Geometry::Geometry(const WindowProblem& problem)
    : divisor(problem.divisor), counts_taps(problem.indices == IndexKind::window) {
  const bool last = problem.layout == Layout::channels_last;
  slices = last ? problem.batch : problem.batch * problem.channels;
  channels = last ? problem.channels : 1;
  auto [d, h, w] = problem.axes;
  // Indices count along the axes, so these must then keep their meaning.
  const bool indexed = problem.indices != IndexKind::none;
  for (int fold = 0; fold < 2; ++fold) {
    if (can_merge(h, w) && (!counts_taps || w.kernel == w.in)) {
      w = merged(h, w);
    } else if (w.is_identity() && !indexed) {
      channels *= w.in;
      w = h;
    } else {
      break;
    }
    h = std::exchange(d, Axis{});
  }
  for (Axis* leading : {&d, &h}) {
    if (indexed || !leading->is_identity()) break;
    slices *= std::exchange(*leading, Axis{}).in;
  }
  depth = WalkedAxis(d);
  height = WalkedAxis(h);
  width = WalkedAxis(w);
  input_row = w.in * channels;
  input_slice = d.in * h.in * input_row;
  input_size = slices * input_slice;
  output_row = w.out * channels;
  output_slice = d.out * h.out * output_row;
}

}  // namespace pooltune::cpu
