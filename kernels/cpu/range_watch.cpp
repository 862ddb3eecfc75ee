#include "kernels/cpu/range_watch.h"

#include <cmath>

#include "kernels/base/float_state.h"
#include "kernels/cpu/parallel.h"
#include "kernels/problem/accuracy.h"
#include "kernels/reference/elements.h"
#include "kernels/reference/reference.h"

namespace pooltune::cpu {
namespace {

// A norm above this has a square next to which any that vanished would not have counted.
constexpr double kLeastSoundNorm = 0x1p-480;

class RangeWatch : public Kernel {
 public:
  RangeWatch(std::unique_ptr<Kernel> kernel, const Problem& problem, bool can_vanish, i64 threads)
      : kernel_(std::move(kernel)), problem_(problem), can_vanish_(can_vanish), threads_(threads) {}

  i64 workspace_bytes() const override { return kernel_->workspace_bytes(); }
  Stretch stretch() const override { return kernel_->stretch(); }

  void run(const Buffers& buffers, const Launch& launch) const override {
    const KernelFloatState state;
    kernel_->run(buffers, launch);
    const RangeFlags flags = KernelFloatState::raised();
    if (flags.overflow || (flags.underflow && can_vanish_)) repair(buffers, launch);
  }

 private:
  void repair(const Buffers& buffers, const Launch& launch) const {
    const Problem problem = launch.sizes != nullptr ? resized(problem_, *launch.sizes) : problem_;
    const Operand output = operands_of(problem)[Role::output];
    const i64 outputs = output.elements();
    parallel_for(launch, threads_, [&](i64 task) {
      const i64 end = share_begin(outputs, threads_, task + 1);
      for (i64 at = share_begin(outputs, threads_, task); at < end; ++at) {
        const double value = reference::load_element(output.dtype, buffers[Role::output], at);
        if (std::isfinite(value) && !(can_vanish_ && value < kLeastSoundNorm)) continue;
        reference::Result result;
        reference::evaluate(problem, buffers, at, {&result, 1});
        reference::store_element(output.dtype, buffers[Role::output], at, result.value);
      }
    });
  }

  std::unique_ptr<Kernel> kernel_;
  Problem problem_;
  bool can_vanish_;
  i64 threads_;
};

}  // namespace

std::unique_ptr<Kernel> with_range_watch(std::unique_ptr<Kernel> kernel, const Problem& problem,
                                         i64 threads) {
  const Accuracy::Kind kind = accuracy_of(problem).kind;
  const DType dtype = dtype_of(problem);
  // Powers are taken in f64 lanes, and f16 is far from the ends of f32's range.
  const bool takes_powers = kind == Accuracy::Kind::powers;
  if (kind == Accuracy::Kind::exact || dtype == DType::f16 || (takes_powers && dtype != DType::f64))
    return kernel;
  return std::make_unique<RangeWatch>(std::move(kernel), problem, takes_powers, threads);
}

}  // namespace pooltune::cpu
