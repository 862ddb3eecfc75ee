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

  void run(const Buffers& buffers, const Launch& launch) const override {
    const Bounds bounds(segments_, buffers);
    const i64 row_bytes = segments_.width * size_of(segments_.window.dtype);
    parallel_for(launch, threads_, [&](i64 task) {
      const i64 last = share_begin(segments_.count, threads_, task + 1);
      for (i64 segment = share_begin(segments_.count, threads_, task); segment < last; ++segment) {
        if (bounds.begin(segment) == bounds.end(segment)) {
          segments_.pad(buffers, segment);
          continue;
        }
        const i64 row = segments_.reduce == SequenceReduction::first ? bounds.begin(segment)
                                                                     : bounds.end(segment) - 1;
        std::memcpy(static_cast<std::byte*>(buffers.output) + segment * row_bytes,
                    static_cast<const std::byte*>(buffers.input) + row * row_bytes, row_bytes);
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
  const auto bytes = static_cast<double>(tensors_of(problem).output.bytes());
  return Offer{.space = {{threads_parameter(limits, sequences->offsets.sequences())}},
               .preferred = {{"threads", preferred_threads(limits, 2 * bytes)}}};
}

std::unique_ptr<Kernel> prepare(const Problem& problem, const Settings& settings,
                                const Limits& /*limits*/) {
  return std::make_unique<CopyKernel>(Segments::of(problem).value(), settings.at("threads"));
}

}  // namespace

Family copy_family(SimdTarget /*target*/) {
  return {"copy", Role::candidate, {"threads"}, offer, prepare};
}

}  // namespace pooltune::cpu
