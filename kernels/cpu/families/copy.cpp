// `copy`: the first or last row of each sequence.

#include <cstring>

#include "kernels/cpu/families/families.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/segments/segments.h"

namespace pooltune::cpu {
namespace {

class CopyKernel : public Kernel {
 public:
  CopyKernel(const Segments& segments, i64 threads) : segments_(segments), threads_(threads) {}

  Stretch stretch() const override { return Stretch::smaller; }

  void run(const Buffers& buffers, const Launch& launch) const override {
    const Segments segments = segments_.sized_for(launch);
    const Bounds bounds(segments, buffers);
    const i64 row_bytes = segments.width * size_of(segments.window.dtype);
    parallel_for(launch, threads_, [&](i64 task) {
      const i64 last = share_begin(segments.count, threads_, task + 1);
      for (i64 segment = share_begin(segments.count, threads_, task); segment < last; ++segment) {
        if (bounds.begin(segment) == bounds.end(segment)) {
          segments.pad(buffers, segment);
          continue;
        }
        const i64 row = segments.reduce == SequenceReduction::first ? bounds.begin(segment)
                                                                    : bounds.end(segment) - 1;
        std::memcpy(buffers.as<std::byte>(Role::output) + segment * row_bytes,
                    buffers.as<const std::byte>(Role::input) + row * row_bytes, row_bytes);
      }
    });
  }

 private:
  Segments segments_;
  i64 threads_;
};

std::optional<Offer> offer(const Problem& problem, const Limits& limits) {
  const auto* sequences = std::get_if<SequenceProblem>(&problem);
  if (sequences == nullptr || (sequences->reduce != SequenceReduction::first &&
                               sequences->reduce != SequenceReduction::last)) {
    return std::nullopt;
  }
  const auto bytes = static_cast<double>(operands_of(problem)[Role::output].bytes());
  return Offer{.space = {{threads_parameter(limits, sequences->offsets.sequences())}},
               .preferred = {{"threads", preferred_threads(limits, 2 * bytes)}}};
}

std::unique_ptr<Kernel> prepare(const Problem& problem, const Settings& settings,
                                const Limits& /*limits*/) {
  return std::make_unique<CopyKernel>(Segments::of(problem).value(), settings.at("threads"));
}

}  // namespace

Family copy_family(SimdTarget /*target*/) {
  return {"copy", Purpose::candidate, {"threads"}, offer, prepare};
}

}  // namespace pooltune::cpu
