#include "kernels/cpu/effort.h"

#include "kernels/cpu/parallel.h"

namespace pooltune::cpu {
namespace {

// The fitness of a family that costs nothing but moving the tensors.
constexpr double kBestFitness = 1e7;

// No family can avoid these, and they make small differences in the rest matter less.
double memory_cycles(const Problem& problem) { return tensors_of(problem).bytes() / 128 + 100; }

}  // namespace

// The weights are rough, and were checked against the times of random problems on a Zen 5.
double Effort::total_cycles(const Arithmetic& arithmetic) const {
  const i64 element_bytes = size_of(arithmetic.dtype);
  const bool is_converted = element_bytes != arithmetic.lane_bytes() || element_bytes == 2;
  const bool is_indexed = arithmetic.reduction == Reduction::argmax;
  const double load = is_converted ? 1.3 : 0.7;
  const double merge = arithmetic.reduction == Reduction::general_norm
                           ? 60
                           : (is_indexed ? 1.2 : 0.3 * real(std::min<i64>(arithmetic.per_lane, 2)));
  const double rounding = arithmetic.reduction == Reduction::sum && element_bytes <= 2
                              ? (element_bytes == 1 ? 5 : 2)
                              : 0;
  return loads * load + merges * merge + stores * (1.5 + rounding + (is_indexed ? 2 : 0)) + cycles;
}

void rate_offer(Offer& offer, const Problem& problem, const Limits& limits, double cycles,
                i64 units) {
  const double least = memory_cycles(problem);
  const Parameter threads = threads_parameter(limits, units);
  const i64 preferred = std::min(threads_for_cycles(limits, least + cycles), threads.values.back());
  offer.space.parameters.push_back(threads);
  offer.preferred["threads"] = preferred;
  const double elapsed = (least + cycles) / real(preferred) + (preferred > 1 ? kForkCycles : 0);
  offer.fitness = static_cast<int>(kBestFitness * least / real(limits.threads) / elapsed);
}

double cycles_of(const Offer& offer, const Problem& problem) {
  return memory_cycles(problem) * (kBestFitness / std::max(offer.fitness, 1) - 1);
}

}  // namespace pooltune::cpu
