#include "kernels/cpu/window/window_family.h"

#include "kernels/cpu/window/renumbering.h"

namespace pooltune::cpu {

Family window_family(std::string name, std::vector<std::string> parameters, OfferWindow offer,
                     PrepareWindow prepare) {
  parameters.insert(parameters.end(), {"bypass", "stream", "threads"});
  Family family{.name = std::move(name), .parameters = std::move(parameters)};
  family.offer = [offer = std::move(offer)](const Problem& problem,
                                            const Limits& limits) -> std::optional<Offer> {
    const auto* window = std::get_if<WindowProblem>(&problem);
    if (window == nullptr) return std::nullopt;
    const Geometry geometry(*window);
    std::optional<WindowOffer> offered = offer(*window, geometry);
    if (!offered) return std::nullopt;
    const Operands operands = operands_of(problem);
    rate_offer(offered->offer, operands.bytes(), limits, offered->cycles, offered->work_units);

    offer_streaming(offered->offer, operands, limits, offered->prefetches, offered->can_bypass);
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
