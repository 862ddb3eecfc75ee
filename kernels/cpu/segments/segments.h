#pragma once

#include <array>
#include <cmath>

#include "kernels/cpu/arithmetic.h"
#include "kernels/problem/problem.h"
#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// A matrix whose rows are cut into segments, each reduced to one row. Both sequence_pool and global
// pooling are this: an image is a segment of pixels, and a plane is one of single values.
struct Segments {
  // Nothing if the problem is not of this kind.
  static std::optional<Segments> of(const Problem& problem);

  // For a sum of `chain` additions.
  Demands demands(i64 chain) const;

  // Those of a launch, which may have fewer sequences and rows.
  Segments sized_for(const Launch& launch) const;
  double divisor(i64 rows_in_segment) const {
    if (length > 0) return static_cast<double>(window.divisor);
    const auto real_length = static_cast<double>(rows_in_segment);
    if (reduce == SequenceReduction::average) return real_length;
    return reduce == SequenceReduction::sqrt ? std::sqrt(real_length) : 1;
  }
  // Writes the results of an empty segment.
  void pad(const Buffers& buffers, i64 segment) const;

  i64 count = 0;
  i64 rows = 0;
  i64 width = 0;
  i64 length = 0;  // of every segment; 0 if the offsets are an input

  // The operator, as if all rows were one window.
  WindowProblem window;
  SequenceReduction reduce = SequenceReduction::sum;  // if the offsets are an input
  alignas(double) std::array<std::byte, sizeof(double)> pad_element{};
};

// Where segments begin, for one call.
class Bounds {
 public:
  Bounds(const Segments& segments, const Buffers& buffers)
      : offsets_(segments.length == 0 ? buffers.as<const i64>(Role::offsets) : nullptr),
        length_(segments.length),
        count_(segments.count) {}

  i64 begin(i64 segment) const {
    return offsets_ != nullptr ? offsets_[segment] : segment * length_;
  }
  i64 end(i64 segment) const { return begin(segment + 1); }
  // Indices count the rows of the whole input for sequences, and of the segment for windows.
  i64 index_origin(i64 segment) const { return offsets_ != nullptr ? 0 : begin(segment); }
  // The first segment that begins at or after `row`.
  i64 first_from(i64 row) const;
  i64 longest() const;

 private:
  const i64* offsets_;
  i64 length_;
  i64 count_;
};

// One thread's rows. Work is shared by rows, so a long segment may be split between threads.
struct Share {
  Share(const Segments& segments, const Bounds& bounds, i64 task, i64 tasks);

  i64 row_begin;
  i64 row_end;
  // The segments that begin in those rows.
  i64 first;
  i64 last;  // one past
};

}  // namespace pooltune::cpu
