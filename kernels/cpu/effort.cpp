#include "kernels/cpu/effort.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"

namespace pooltune::cpu {
namespace {

// In cycles a vector. They are rough, and were checked against random problems on a Zen 5.
constexpr double kLoad = 0.7;
constexpr double kConvertingLoad = 1.3;
constexpr double kMerge = 0.3;
constexpr double kIndexedMerge = 1.2;
constexpr double kPowerMerge = 60;
constexpr double kStore = 1.5;
constexpr double kIndexStore = 2;
constexpr double kRoundingToHalves = 2;
constexpr double kRoundingToBytes = 5;

double merge_cycles(const Arithmetic& arithmetic) {
  if (arithmetic.reduction == Reduction::general_norm) return kPowerMerge;
  if (arithmetic.reduction == Reduction::argmax) return kIndexedMerge;
  return kMerge * real(std::min<i64>(arithmetic.per_lane, 2));
}

double store_cycles(const Arithmetic& arithmetic) {
  const i64 element_bytes = size_of(arithmetic.dtype);
  if (arithmetic.reduction == Reduction::argmax) return kStore + kIndexStore;
  if (arithmetic.reduction != Reduction::sum || element_bytes > 2) return kStore;
  return kStore + (element_bytes == 1 ? kRoundingToBytes : kRoundingToHalves);
}

}  // namespace

double Effort::cycles(const Arithmetic& arithmetic) const {
  const i64 element_bytes = size_of(arithmetic.dtype);
  const bool is_converted = element_bytes != arithmetic.lane_bytes || element_bytes == 2;
  return loads * (is_converted ? kConvertingLoad : kLoad) + merges * merge_cycles(arithmetic) +
         stores * store_cycles(arithmetic) + overhead;
}

double memory_cycles(double bytes) {
  constexpr double kBytesPerCycle = 128;
  constexpr double kCall = 100;
  return bytes / kBytesPerCycle + kCall;
}

void rate_offer(Offer& offer, double bytes, const Limits& limits, double cycles, i64 units) {
  const double work = memory_cycles(bytes) + cycles;
  Parameter threads = threads_parameter(limits, units);
  const i64 preferred = std::min(threads_for_cycles(limits, work), threads.values.back());
  offer.space.parameters.push_back(std::move(threads));
  offer.preferred["threads"] = preferred;
  offer.cost = work / real(preferred) + (preferred > 1 ? kForkCycles : 0);
}

}  // namespace pooltune::cpu
