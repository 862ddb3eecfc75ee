#include "kernels/cpu/window/renumbering.h"

#include "kernels/cpu/parallel.h"

namespace pooltune::cpu {
namespace {

template <class Index>
class Renumbering : public Kernel {
 public:
  Renumbering(std::unique_ptr<Kernel> kernel, const WindowProblem& problem, i64 threads)
      : kernel_(std::move(kernel)), problem_(problem), threads_(threads) {}

  i64 workspace_bytes() const override { return kernel_->workspace_bytes(); }

  void run(const Buffers& buffers, const Launch& launch) const override {
    kernel_->run(buffers, launch);
    // A stretch is a plane channels-first, and a pixel channels-last.
    const bool last = problem_.layout == Layout::channels_last;
    const i64 pixels = problem_.output_plane();
    const i64 length = last ? problem_.channels : pixels;
    const i64 stretches = problem_.batch * (last ? pixels : problem_.channels);
    parallel_for(launch, threads_, [&](i64 task) {
      const i64 end = share_begin(stretches, threads_, task + 1);
      for (i64 stretch = share_begin(stretches, threads_, task); stretch < end; ++stretch) {
        renumber(buffers.as<Index>(Role::indices) + stretch * length, length,
                 last ? stretch / pixels * problem_.channels : stretch, last ? 1 : 0);
      }
    });
  }

 private:
  void renumber(Index* indices, i64 count, i64 first_plane, i64 plane_step) const {
    constexpr auto kNone = static_cast<Index>(-1);
    const auto& [depth, height, width] = problem_.axes;
    const i64 plane = problem_.input_plane();
    const auto convert = [&](auto offset_in_plane) {
#pragma omp simd
      for (i64 i = 0; i < count; ++i) {
        const i64 index = (first_plane + i * plane_step) * plane + offset_in_plane(indices[i]);
        indices[i] = indices[i] == kNone && has_empty_window_ ? kNone : static_cast<Index>(index);
      }
    };
    if (problem_.indices == IndexKind::tensor) return convert([](i64 offset) { return offset; });
    convert([d = depth.in, h = height.in, w = width.in](i64 offset) {
      return (offset % w * h + offset / w % h) * d + offset / w / h;
    });
  }

  std::unique_ptr<Kernel> kernel_;
  WindowProblem problem_;
  i64 threads_;
  // Without one, a u8 index of 255 is a place like any other.
  bool has_empty_window_ = problem_.has_empty_window();
};

}  // namespace

std::unique_ptr<Kernel> with_tensor_indices(std::unique_ptr<Kernel> kernel,
                                            const WindowProblem& problem, i64 threads) {
  if (problem.indices != IndexKind::tensor && problem.indices != IndexKind::tensor_column_major) {
    return kernel;
  }
  switch (problem.index_dtype) {
    case DType::u8:
      return std::make_unique<Renumbering<std::uint8_t>>(std::move(kernel), problem, threads);
    case DType::i32:
      return std::make_unique<Renumbering<std::int32_t>>(std::move(kernel), problem, threads);
    default:
      return std::make_unique<Renumbering<i64>>(std::move(kernel), problem, threads);
  }
}

}  // namespace pooltune::cpu
