// For window families that cut up the work themselves, and not into bands.

#if defined(POOLTUNE_CPU_WINDOW_SHARE_KERNEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef POOLTUNE_CPU_WINDOW_SHARE_KERNEL_INL_H
#undef POOLTUNE_CPU_WINDOW_SHARE_KERNEL_INL_H
#else
#define POOLTUNE_CPU_WINDOW_SHARE_KERNEL_INL_H
#endif

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/window/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {

// Computes the units [begin, end), in the family's own terms.
template <class Plan>
using ShareTask = void(const Plan&, const Buffers&, i64 begin, i64 end);

template <class Plan>
class ShareKernel : public Kernel {
 public:
  ShareKernel(Plan plan, Watched<ShareTask<Plan>> task, i64 units, i64 threads)
      : plan_(std::move(plan)), task_(task), units_(units), threads_(threads) {}

  void run(const Buffers& buffers, const Launch& launch) const override {
    parallel_for(launch, threads_, [&](i64 index) {
      run_watched(task_.careful != nullptr, [&](bool careful) {
        (careful ? task_.careful : task_.fast)(plan_, buffers, share_begin(units_, threads_, index),
                                               share_begin(units_, threads_, index + 1));
      });
      if (plan_.streaming.bypass) finish_bypassing();
    });
  }

 private:
  Plan plan_;
  Watched<ShareTask<Plan>> task_;
  i64 units_;
  i64 threads_;
};

template <class Tasks, class Plan>
std::unique_ptr<Kernel> make_share_kernel(Plan plan, const Settings& settings, i64 units) {
  const auto task = loops_for<Tasks, ShareTask<Plan>>(plan);
  return std::make_unique<ShareKernel<Plan>>(std::move(plan), task, units, settings.at("threads"));
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
