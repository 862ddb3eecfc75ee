// TVM's schedules, as baselines: see device/tvm.cuh.

#include "kernels/gpu/families/constants.h"
#include "kernels/gpu/families/recipe.h"

namespace pooltune::gpu {
namespace {

constexpr i64 kSide = 8;

Program program_of(const WindowProblem& problem, bool global, i64 block, Pass pass) {
  return {.constants = constants_of(Windows{problem})
                           .macro("IS_GLOBAL", global ? "1" : "0")
                           .number("kSide", kSide)
                           .text(),
          .files = {"reducers.cuh", "window.cuh", "tvm.cuh"},
          .passes = {std::move(pass)},
          .block = block};
}

std::optional<Offer> offer_pool(const Problem& problem, const Target& /*target*/) {
  return std::holds_alternative<WindowProblem>(problem) ? std::optional(Offer{}) : std::nullopt;
}

Program pool_program(const Problem& problem, const Settings& /*settings*/, const Target& target) {
  const i64 block = target.vendor == Vendor::cuda ? 1024 : 256;
  return program_of(
      std::get<WindowProblem>(problem), false, block,
      {"pool_tvm", operands_of(problem)[Role::output].elements() / sizes_of(problem).batch, block});
}

std::optional<Offer> offer_global(const Problem& any, const Target& /*target*/) {
  const auto* problem = std::get_if<WindowProblem>(&any);
  return problem != nullptr && is_global(*problem) ? std::optional(Offer{}) : std::nullopt;
}

Program global_program(const Problem& any, const Settings& /*settings*/, const Target& /*target*/) {
  const auto& problem = std::get<WindowProblem>(any);
  return program_of(problem, true, kSide * kSide,
                    {"pool_tvm_global", 1, kSide, ceil_div(problem.channels, kSide)});
}

}  // namespace

Recipe tvm_pool_recipe() { return {"tvm-pool", Purpose::baseline, {}, offer_pool, pool_program}; }

Recipe tvm_global_recipe() {
  return {"tvm-global", Purpose::baseline, {}, offer_global, global_program};
}

}  // namespace pooltune::gpu
