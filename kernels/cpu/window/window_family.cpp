#include "kernels/cpu/window/window_family.h"

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/streaming.h"
#include "kernels/cpu/window/renumbering.h"

namespace pooltune::cpu {
namespace {

// Roughly the bytes of vector lanes that pass through a core: the input, and a pass per axis.
double work_of(const Geometry& geometry) {
  const auto outputs = static_cast<double>(geometry.slices * geometry.output_slice);
  const auto per_output = static_cast<double>(geometry.row_taps() + geometry.width.max_taps());
  return 4 * std::max(static_cast<double>(geometry.input_size) + outputs, outputs * per_output / 2);
}

}  // namespace

Family window_family(std::string name, std::vector<std::string> parameters, OfferWindow offer,
                     PrepareWindow prepare) {
  parameters.insert(parameters.end(), {"stream", "threads"});
  Family family{.name = std::move(name), .parameters = std::move(parameters)};
  family.offer = [offer = std::move(offer)](const Problem& problem,
                                            const Limits& limits) -> std::optional<Offer> {
    const auto* window = std::get_if<WindowProblem>(&problem);
    if (window == nullptr) return std::nullopt;
    const Geometry geometry(*window);
    std::optional<WindowOffer> offered = offer(*window, geometry);
    if (!offered) return std::nullopt;
    offered->offer.space.parameters.push_back(threads_parameter(limits, offered->work_units));
    offered->offer.preferred["threads"] = preferred_threads(limits, work_of(geometry));
    if (offered->can_prefetch)
      offer_streaming(offered->offer, problem, limits, offered->can_bypass);
    return std::move(offered->offer);
  };
  family.prepare = [prepare = std::move(prepare)](const Problem& problem, const Settings& settings,
                                                  const Limits&) {
    const auto& window = std::get<WindowProblem>(problem);
    return with_tensor_indices(prepare(window, Geometry(window), settings), window,
                               settings.at("threads"));
  };
  return family;
}

}  // namespace pooltune::cpu
