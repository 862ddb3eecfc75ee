#include "kernels/cpu/segments/segments.h"

#include <cassert>
#include <cstring>

#include "kernels/cpu/window/geometry.h"
#include "kernels/reference/elements.h"

namespace pooltune::cpu {
namespace {

std::optional<Segments> of_window(const WindowProblem& problem) {
  const Geometry g(problem);
  const bool is_one_axis =
      g.depth.in == 1 && g.height.in == 1 && g.depth.is_identity() && g.height.is_identity();
  if (!is_one_axis || !g.width.is_global() || (g.counts_taps && g.width.kernel != g.width.in)) {
    return std::nullopt;
  }
  Segments segments{g.slices, g.slices * g.width.in, g.channels, g.width.in, problem};
  if (problem.divisor == 0) segments.window.divisor = g.width.taps(0).counted;
  return segments;
}

Segments of_sequences(const SequenceProblem& problem) {
  const bool is_extreme =
      problem.reduce == SequenceReduction::max || problem.reduce == SequenceReduction::min;
  Segments segments{.count = problem.offsets.sequences(),
                    .rows = problem.offsets.rows(),
                    .width = problem.width,
                    .window = {.op = is_extreme ? WindowOp::max : WindowOp::average,
                               .dtype = problem.dtype,
                               .indices = problem.indices ? IndexKind::plane : IndexKind::none,
                               .index_dtype = problem.index_dtype},
                    .reduce = problem.reduce};
  segments.window.axes[2] = global_axis(segments.rows);
  reference::store_element(problem.dtype, segments.pad_element.data(), 0, problem.pad_value);
  return segments;
}

}  // namespace

std::optional<Segments> Segments::of(const Problem& problem) {
  if (const auto* window = std::get_if<WindowProblem>(&problem)) return of_window(*window);
  if (const auto* sequences = std::get_if<SequenceProblem>(&problem))
    return of_sequences(*sequences);
  return std::nullopt;
}

Demands Segments::demands(i64 chain) const {
  Demands demands = demands_of(window, {.chain = chain, .is_batched = true}).value();
  demands.negated = reduce == SequenceReduction::min;
  return demands;
}

Segments Segments::sized_for(const Launch& launch) const {
  Segments sized = *this;
  if (launch.sizes != nullptr) {
    assert(length == 0 && launch.sizes->count <= rows);
    sized.count = launch.sizes->batch;
    sized.rows = launch.sizes->count;
  }
  return sized;
}

void Segments::pad(const Buffers& buffers, i64 segment) const {
  const i64 size = size_of(window.dtype);
  auto* row = buffers.as<std::byte>(Role::output) + segment * width * size;
  std::memcpy(row, pad_element.data(), size);
  for (i64 filled = size; filled < width * size; filled *= 2) {
    std::memcpy(row + filled, row, std::min(filled, width * size - filled));
  }
  if (window.indices == IndexKind::none) return;
  const i64 row_bytes = width * size_of(window.index_dtype);
  std::memset(buffers.as<std::byte>(Role::indices) + segment * row_bytes, 0xff, row_bytes);
}

i64 Bounds::first_from(i64 row) const {
  if (offsets_ == nullptr) return ceil_div(row, length_);
  return std::lower_bound(offsets_, offsets_ + count_, row) - offsets_;
}

i64 Bounds::longest() const {
  i64 most = length_;
  for (i64 segment = 0; offsets_ != nullptr && segment < count_; ++segment) {
    most = std::max(most, offsets_[segment + 1] - offsets_[segment]);
  }
  return most;
}

Share::Share(const Segments& segments, const Bounds& bounds, i64 task, i64 tasks)
    : row_begin(share_begin(segments.rows, tasks, task)),
      row_end(share_begin(segments.rows, tasks, task + 1)),
      first(bounds.first_from(row_begin)),
      last(task + 1 == tasks ? segments.count : bounds.first_from(row_end)) {}

}  // namespace pooltune::cpu
