#pragma once

#include "kernels/cpu/effort.h"
#include "kernels/cpu/streaming.h"
#include "kernels/cpu/window/geometry.h"
#include "kernels/schedule/family.h"

namespace pooltune::cpu {

// What a window family offers, apart from what all have.
struct WindowOffer {
  Offer offer;
  double cycles = 0;   // of an Effort
  i64 work_units = 1;  // the most threads that could each have something to do
  Prefetches prefetches = Prefetches::from_last_cache;
  bool can_bypass = false;
};

using OfferWindow =
    std::function<std::optional<WindowOffer>(const WindowProblem&, const Geometry&)>;
using PrepareWindow =
    std::function<std::unique_ptr<Kernel>(const WindowProblem&, const Geometry&, const Settings&)>;

// A family for window problems. This adds what all have in common: the cost, the parameters for
// threads and streaming, and indices into the whole tensor.
Family window_family(std::string name, std::vector<std::string> parameters, OfferWindow offer,
                     PrepareWindow prepare);

}  // namespace pooltune::cpu
