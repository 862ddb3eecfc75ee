#include "tuner/worker/sampler.h"

#include <algorithm>
#include <cmath>

#include "kernels/problem/traffic.h"
#include "tuner/base/statistics.h"

namespace pooltune {
namespace {

// Where each tensor lies in one copy of a problem's tensors.
struct CopyLayout {
  CopyLayout(const DeviceInfo& device, const Problem& problem) : operands(operands_of(problem)) {
    for (const Operand& operand : operands) {
      offsets[operand.role] = bytes;
      bytes += round_up(operand.bytes(), 256);
    }
    // Caches do not evict strictly by age, so three times their size is passed through them.
    const i64 touched = std::max<i64>(traffic_of(problem, device.cache_line).total(), 1024);
    copies = ceil_div(3 * device.last_cache_bytes, touched);
  }

  Operands operands;
  ByRole<i64> offsets;
  i64 bytes = 0;
  i64 copies;
};

const Buffers& random_inputs(Workbench& workbench) {
  workbench.load(Dataset::random);
  return workbench.host_inputs();
}

}  // namespace

// One sample's batches of calls. The checks come between them, outside the timing.
class Sampler::Run {
 public:
  Run(Sampler& sampler, const Kernel& kernel, Scrutiny scrutiny)
      : sampler_(sampler),
        kernel_(kernel),
        scrutiny_(scrutiny),
        own_(sampler.workbench_.buffers()),
        workspace_(sampler.workbench_.workspace_for(kernel)) {}

  const std::optional<std::string>& fault() const { return fault_; }

  double seconds_per_call(double duration, double cutoff) {
    // The first call may start threads, fault pages in or load code, which takes this long at most.
    constexpr double kStartUp = 20e-3;
    // It is always on the workbench's own buffers, which have guards.
    double per_call = time({&own_, 1}, 0, 1, false);
    if (per_call > cutoff + kStartUp) return per_call;

    // A batch is long enough for the clock: a GPU's events are coarser than the host's timer.
    const double batch_seconds = sampler_.backend_.info().is_host ? 20e-6 : 200e-6;
    const auto calls_per_batch = [&] {
      return static_cast<i64>(std::clamp(std::ceil(batch_seconds / per_call), 1.0, 1e4));
    };
    if (per_call < duration) per_call = batch(1, false);
    for (double warm = 0; per_call < duration / 4 && warm < duration / 4 && !fault_;) {
      const i64 calls = calls_per_batch();
      per_call = batch(calls, false);
      warm += per_call * real(calls);
    }

    const i64 calls = calls_per_batch();
    std::vector<double> batches;
    double spent = 0;
    do {
      batches.push_back(batch(calls, /*is_thorough=*/batches.empty()));
      spent += batches.back() * real(calls);
      per_call = std::min(per_call, batches.back());
    } while (spent < duration && per_call < cutoff && !fault_);
    return median(std::move(batches));
  }

 private:
  double batch(i64 calls, bool is_thorough) {
    const std::vector<Buffers>& copies = sampler_.rotation_;
    if (copies.empty()) return time({&own_, 1}, 0, calls, is_thorough);
    const i64 first = std::exchange(sampler_.next_, (sampler_.next_ + calls) % std::ssize(copies));
    return time(copies, first, calls, is_thorough);
  }

  double time(std::span<const Buffers> rotation, i64 first, i64 calls, bool is_thorough) {
    const Buffers& last = rotation[(first + calls - 1) % rotation.size()];
    const bool checks = scrutiny_.values && !fault_;
    if (checks) sampler_.spot_check_.before(last, is_thorough);
    const double seconds = sampler_.backend_.time(kernel_, rotation, first, calls, workspace_);
    if (checks) fault_ = sampler_.spot_check_.after(last, scrutiny_.indices);
    return std::max(seconds, 1e-9) / real(calls);
  }

  Sampler& sampler_;
  const Kernel& kernel_;
  Scrutiny scrutiny_;
  Buffers own_;
  void* workspace_;
  std::optional<std::string> fault_;
};

double Sampler::bytes_for(const DeviceInfo& device, const Problem& problem, bool cold) {
  if (!cold || operands_of(problem).bytes() > 0x1p60) return 0;
  const CopyLayout layout(device, problem);
  return layout.copies > 1 ? real(layout.copies) * real(layout.bytes) : 0;
}

Sampler::Sampler(Backend& backend, Workbench& workbench, const Problem& problem, bool cold)
    : backend_(backend),
      workbench_(workbench),
      spot_check_(backend, problem, random_inputs(workbench)) {
  const CopyLayout layout(backend.info(), problem);
  if (!cold || layout.copies <= 1) return;
  std::vector<std::byte> image(layout.bytes * layout.copies);
  copies_ = backend.allocate(std::ssize(image));
  rotation_.resize(layout.copies);
  for (const Operand& operand : layout.operands) {
    const i64 bytes = operand.is_written() ? 0 : operand.bytes();
    for (i64 copy = 0; copy < layout.copies; ++copy) {
      const i64 offset = copy * layout.bytes + layout.offsets[operand.role];
      std::copy_n(workbench.host_inputs().as<std::byte>(operand.role), bytes,
                  image.begin() + offset);
      rotation_[copy].set(operand.role, copies_.get() + offset);
    }
  }
  backend.upload(copies_.get(), image.data(), std::ssize(image));
  // In address order, the prefetcher would have a small problem's next copy ready.
  for (size_t i = rotation_.size() - 1; i > 0; --i)
    std::swap(rotation_[i], rotation_[random_bits(0, i) % (i + 1)]);
}

Outcome Sampler::sample(const Kernel& kernel, double duration, double cutoff, Scrutiny scrutiny) {
  workbench_.load(Dataset::random);
  Run run(*this, kernel, scrutiny);
  const double seconds = run.seconds_per_call(duration, cutoff);
  // Damage explains a wrong result better than the result does.
  std::optional<std::string> fault = workbench_.find_damage(scrutiny.inputs || run.fault());
  if (!fault) fault = run.fault();
  return fault ? Outcome{Status::wrong, 0, *fault} : Outcome{.seconds = seconds};
}

}  // namespace pooltune
