#include "tuner/worker/sampler.h"

#include <algorithm>
#include <cmath>

#include "kernels/problem/traffic.h"
#include "tuner/measure/statistics.h"

namespace pooltune {
namespace {

// Where each tensor lies in one copy of a problem's tensors.
struct CopyLayout {
  CopyLayout(const DeviceInfo& device, const Problem& problem) {
    const Tensors tensors = tensors_of(problem);
    const auto after = [](i64 offset, const std::optional<TensorSpec>& tensor) {
      return offset + (tensor ? round_up(tensor->bytes(), 256) : 0);
    };
    second = after(0, tensors.input);
    output = after(second, tensors.second);
    indices = after(output, tensors.output);
    bytes = after(indices, tensors.indices);
    // Caches do not evict strictly by age, so three times their size is passed through them.
    const i64 touched = std::max<i64>(traffic_of(problem, device.cache_line).total(), 1024);
    copies = ceil_div(3 * device.last_cache_bytes, touched);
  }

  i64 second;
  i64 output;
  i64 indices;
  i64 bytes;
  i64 copies;
};

}  // namespace

double Sampler::bytes_for(const DeviceInfo& device, const Problem& problem, bool cold) {
  if (!cold || tensors_of(problem).bytes() > 0x1p60) return 0;
  const CopyLayout layout(device, problem);
  return layout.copies > 1 ? static_cast<double>(layout.copies) * static_cast<double>(layout.bytes)
                           : 0;
}

Sampler::Sampler(Backend& backend, Workbench& workbench, const Problem& problem, bool cold)
    : backend_(backend), workbench_(workbench) {
  const CopyLayout layout(backend.info(), problem);
  if (!cold || layout.copies <= 1) return;
  std::vector<std::byte> image(layout.bytes * layout.copies);
  generate_input(problem, Dataset::random, image.data());
  generate_second_input(problem, Dataset::random, image.data() + layout.second);
  copies_ = backend.allocate(std::ssize(image));
  const Buffers present = workbench.buffers();
  for (i64 copy = 0; copy < layout.copies; ++copy) {
    if (copy > 0) std::copy_n(image.begin(), layout.output, image.begin() + copy * layout.bytes);
    std::byte* start = copies_.get() + copy * layout.bytes;
    rotation_.push_back({start, present.second != nullptr ? start + layout.second : nullptr,
                         start + layout.output,
                         present.indices != nullptr ? start + layout.indices : nullptr});
  }
  backend.upload(copies_.get(), image.data(), std::ssize(image));
  // In address order, the prefetcher would have a small problem's next copy ready.
  for (size_t i = rotation_.size() - 1; i > 0; --i)
    std::swap(rotation_[i], rotation_[random_bits(0, i) % (i + 1)]);
}

double Sampler::sample(const Kernel& kernel, double duration, double cutoff) {
  workbench_.load(Dataset::random);
  const Buffers own = workbench_.buffers();
  const std::span<const Buffers> rotation = rotation_.empty() ? std::span(&own, 1) : rotation_;
  void* workspace = workbench_.workspace_for(kernel);
  const auto time = [&](i64 calls) {
    const double seconds = backend_.time(kernel, rotation, next_, calls, workspace);
    next_ = (next_ + calls) % std::ssize(rotation);
    return std::max(seconds, 1e-9) / static_cast<double>(calls);
  };

  // The first call may start threads, fault pages in or load code, which takes this long at most.
  constexpr double kStartUp = 20e-3;
  double per_call = time(1);
  if (per_call > cutoff + kStartUp) return per_call;
  // A batch is long enough for the clock: a GPU's events are coarser than the host's timer.
  const double batch_seconds = backend_.info().is_host ? 20e-6 : 200e-6;
  const auto calls_per_batch = [&] {
    return static_cast<i64>(std::clamp(std::ceil(batch_seconds / per_call), 1.0, 1e4));
  };
  if (per_call < duration) per_call = time(1);
  for (double warm = 0; per_call < duration / 4 && warm < duration / 4;) {
    const i64 calls = calls_per_batch();
    per_call = time(calls);
    warm += per_call * static_cast<double>(calls);
  }

  const i64 calls = calls_per_batch();
  std::vector<double> batches;
  double spent = 0;
  do {
    batches.push_back(time(calls));
    spent += batches.back() * static_cast<double>(calls);
    per_call = std::min(per_call, batches.back());
  } while (spent < duration && per_call < cutoff);
  return median(std::move(batches));
}

}  // namespace pooltune
