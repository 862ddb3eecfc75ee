// What the sampling families have in common.

#if defined(POOLTUNE_CPU_SAMPLING_SAMPLING_FAMILY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_SAMPLING_SAMPLING_FAMILY_INL_H
#undef POOLTUNE_CPU_SAMPLING_SAMPLING_FAMILY_INL_H
#else
#define POOLTUNE_CPU_SAMPLING_SAMPLING_FAMILY_INL_H
#endif

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/sampling/samplers-inl.h"
#include "kernels/cpu/simd/target.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// The lanes that sample an element type, which are also its coordinates' type.
template <DType kType>
using SamplingLanes = Reducer<kType, std::conditional_t<kType == DType::f64, double, float>, 1>;

inline i64 sampling_lanes(const Images& images) {
  return lanes_of(hn::ScalableTag<uint8_t>()) / size_of(images.coordinate_dtype());
}

inline std::optional<SamplingShape> sampling_shape(const Problem& problem) {
  if (const auto* points = std::get_if<BilinearProblem>(&problem)) return shape_of(*points);
  if (const auto* boxes = std::get_if<RoiAlignProblem>(&problem)) return shape_of(*boxes);
  return std::nullopt;
}

inline i64 preferred_sampling_threads(const Limits& limits, const SamplingShape& shape) {
  return preferred_threads(
      limits, 16.0 * static_cast<double>(shape.items * shape.places * shape.images.channels));
}

template <class Kind>
using SamplingTask = void(const Kind&, const Buffers&, std::byte* scratch, i64 task, i64 tasks);

template <class Kind>
class SamplingKernel : public Kernel {
 public:
  SamplingKernel(const Kind& problem, SamplingTask<Kind>* task, i64 tasks, i64 scratch_bytes)
      : problem_(problem),
        task_(task),
        tasks_(tasks),
        scratch_bytes_(round_up(scratch_bytes, 256)) {}

  i64 workspace_bytes() const override { return tasks_ * scratch_bytes_; }

  Stretch stretch() const override { return Stretch::smaller; }

  void run(const Buffers& buffers, const Launch& launch) const override {
    const Kind problem =
        launch.sizes != nullptr ? std::get<Kind>(resized(problem_, *launch.sizes)) : problem_;
    parallel_for(launch, tasks_, [&](i64 task) {
      task_(problem, buffers, static_cast<std::byte*>(launch.workspace) + task * scratch_bytes_,
            task, tasks_);
    });
  }

 private:
  Kind problem_;
  SamplingTask<Kind>* task_;
  i64 tasks_;
  i64 scratch_bytes_;
};

// `Tasks::choose<Kind, kType>(problem, settings)` gives the family's task for one operator and
// type. A task's scratch is its Sampler's, and then `extra_bytes` for the family.
template <class Tasks>
std::unique_ptr<Kernel> make_sampling_kernel(const Problem& problem, const Settings& settings,
                                             i64 extra_bytes) {
  const auto make = [&]<class Kind>(const Kind& kind) -> std::unique_ptr<Kernel> {
    const DType dtype = kind.images.dtype;
    const auto choose = dtype == DType::f64    ? Tasks::template choose<Kind, DType::f64>
                        : dtype == DType::f16  ? Tasks::template choose<Kind, DType::f16>
                        : dtype == DType::bf16 ? Tasks::template choose<Kind, DType::bf16>
                                               : Tasks::template choose<Kind, DType::f32>;
    return std::make_unique<SamplingKernel<Kind>>(kind, choose(kind, settings),
                                                  settings.at("threads"),
                                                  shape_of(kind).scratch_bytes + extra_bytes);
  };
  if (const auto* points = std::get_if<BilinearProblem>(&problem)) return make(*points);
  return make(std::get<RoiAlignProblem>(problem));
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
