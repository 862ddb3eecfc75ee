// `transposed`: for many small images with narrow pixels, such as the planes of a channels-first
// tensor. A vector's worth of them are interleaved in scratch, pooled there as wide pixels by the
// family that suits those best, and taken apart again. So every lane is at work, whatever the
// window and however short the rows.
//
//   planes    A0 A1 A2 …            scratch   A0 B0 C0 D0 | A1 B1 C1 D1 | A2 …
//             B0 B1 B2 …    ──▶               one vector a pixel
//             C0 …, D0 …

#include <bit>

#include "kernels/cpu/families/families.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/simd/transpose.h"
#include "kernels/cpu/window/window_family.h"
#include "kernels/schedule/catalog.h"

namespace pooltune::cpu {
namespace {

// The scratch should stay in the second-level cache.
constexpr i64 kMostScratchBytes = 768 << 10;

// A problem's images, in groups of `lanes` stretches of `depth` consecutive ones.
struct Grouping {
  Grouping(const WindowProblem& problem, i64 vector_bytes)
      : channels(problem.layout == Layout::channels_last ? problem.channels : 1),
        images(problem.batch * problem.channels / channels),
        lanes(std::max<i64>(vector_bytes / size_of(problem.dtype), 16)),
        input(problem.input_plane() * channels),
        output(problem.output_plane() * channels),
        element_bytes(size_of(problem.dtype)),
        index_bytes(problem.indices == IndexKind::none ? 0 : size_of(problem.index_dtype)),
        // Enough to pay for the calls, and little enough for the first-level cache.
        depth(std::min(ceil_div(12 << 10, lanes * element_bytes * std::min<i64>(input, 12 << 10)),
                       images / lanes)) {}

  i64 size() const { return lanes * depth; }
  // Of a scratch tensor with so many bytes for each image. Transposing may read a square past it.
  i64 scratch_bytes(i64 image_bytes) const { return round_up(size() * image_bytes + 64 * 64, 256); }
  i64 workspace_bytes() const {
    return scratch_bytes(input * element_bytes) + scratch_bytes(output * element_bytes) +
           scratch_bytes(output * index_bytes);
  }

  i64 channels;
  i64 images;
  i64 lanes;
  i64 input;  // elements per image
  i64 output;
  i64 element_bytes;
  i64 index_bytes;
  i64 depth;
};

// What one group is in the scratch.
WindowProblem interleaved(WindowProblem problem, const Grouping& grouping) {
  problem.layout = Layout::channels_last;
  problem.batch = grouping.depth;
  problem.channels = grouping.channels * grouping.lanes;
  // Indices into the whole tensor are made from these afterwards.
  if (problem.indices != IndexKind::none && problem.indices != IndexKind::window)
    problem.indices = IndexKind::plane;
  return problem;
}

class TransposedKernel : public Kernel {
 public:
  TransposedKernel(const Grouping& grouping, const Transposer& transposer,
                   std::unique_ptr<Kernel> inner, const Settings& settings)
      : grouping_(grouping),
        transposer_(transposer),
        inner_(std::move(inner)),
        threads_(settings.at("threads")),
        prefetches_(settings.contains("stream") && settings.at("stream") > 0) {}

  i64 workspace_bytes() const override { return threads_ * grouping_.workspace_bytes(); }

  void run(const Buffers& buffers, const Launch& launch) const override {
    const Grouping& g = grouping_;
    const i64 groups = g.images / g.size();
    parallel_for(launch, threads_, [&](i64 task) {
      // The last group overlaps the one before it, which is the same task's.
      const i64 end =
          task + 1 == threads_ ? g.images : share_begin(groups, threads_, task + 1) * g.size();
      for (i64 image = share_begin(groups, threads_, task) * g.size(); image < end;
           image += g.size()) {
        pool_group(buffers, std::min(image, end - g.size()), image + 2 * g.size() <= end,
                   static_cast<std::byte*>(launch.workspace) + task * g.workspace_bytes());
      }
    });
  }

 private:
  void pool_group(const Buffers& buffers, i64 image, bool is_followed, std::byte* scratch) const {
    const Grouping& g = grouping_;
    std::byte* const output = scratch + g.scratch_bytes(g.input * g.element_bytes);
    std::byte* const indices = output + g.scratch_bytes(g.output * g.element_bytes);
    const auto* input =
        buffers.as<const std::byte>(Role::input) + image * g.input * g.element_bytes;
    transposes(g.element_bytes)
        .interleave(
            input, scratch, g.lanes, g.depth * g.input,
            prefetches_ && is_followed ? input + g.size() * g.input * g.element_bytes : nullptr);
    inner_->run({{Role::input, scratch}, {Role::output, output}, {Role::indices, indices}}, {});
    const auto take_apart = [&](const std::byte* from, void* tensor, i64 bytes) {
      transposes(bytes).take_apart(from, static_cast<std::byte*>(tensor) + image * g.output * bytes,
                                   g.lanes, g.depth * g.output);
    };
    take_apart(output, buffers[Role::output], g.element_bytes);
    if (g.index_bytes > 0) take_apart(indices, buffers[Role::indices], g.index_bytes);
  }

  const Transposes& transposes(i64 element_bytes) const {
    return transposer_.by_size[std::countr_zero(static_cast<u64>(element_bytes))];
  }

  Grouping grouping_;
  Transposer transposer_;
  std::unique_ptr<Kernel> inner_;
  i64 threads_;
  bool prefetches_;
};

std::optional<WindowOffer> offer(const WindowProblem& problem, std::span<const Family> wide,
                                 i64 vector_bytes) {
  const Grouping grouping(problem, vector_bytes);
  const i64 pixel_bytes = grouping.channels * grouping.element_bytes;
  if (pixel_bytes >= vector_bytes ||
      grouping.depth * grouping.input * grouping.element_bytes < 16 ||
      std::max(grouping.input, grouping.output) > kMostScratchBytes ||
      grouping.workspace_bytes() > kMostScratchBytes) {
    return std::nullopt;
  }
  // Smaller elements take more shuffles, and a larger scratch is further away.
  constexpr double kCyclesPerVector = 3.2;
  constexpr double kCyclesPerVectorOfBytes = 5;
  constexpr double kCyclesPerFarVector = 2.5;
  constexpr double kCyclesPerGroup = 200;
  const WindowProblem inner = interleaved(problem, grouping);
  const double bytes = operands_of(inner).bytes();
  const double pooling =
      Catalog(wide, inner, {}).entries().front().offer.cost - memory_cycles(bytes);
  const double per_vector =
      (grouping.element_bytes == 1 ? kCyclesPerVectorOfBytes : kCyclesPerVector) +
      (grouping.workspace_bytes() > 64 << 10 ? kCyclesPerFarVector : 0);
  const double per_group = pooling + per_vector * bytes / real(vector_bytes) + kCyclesPerGroup;
  return WindowOffer{{},
                     vectors_for(grouping.images, grouping.size()) * per_group,
                     grouping.images / grouping.size()};
}

}  // namespace

Family transposed_family(SimdTarget target) {
  const Transposer transposer = transposer_for(target);
  const std::vector<Family> wide{channels_family(target), passes_family(target),
                                 slide_family(target), totals_family(target)};
  return window_family(
      "transposed", {},
      [transposer, wide](const WindowProblem& problem, const Geometry& /*geometry*/) {
        return offer(problem, wide, transposer.vector_bytes);
      },
      [transposer, wide](const WindowProblem& problem, const Geometry& /*geometry*/,
                         const Settings& settings) {
        const Grouping grouping(problem, transposer.vector_bytes);
        const Catalog catalog(wide, interleaved(problem, grouping), {});
        return std::make_unique<TransposedKernel>(
            grouping, transposer, catalog.prepare(catalog.default_schedule()), settings);
      });
}

}  // namespace pooltune::cpu
