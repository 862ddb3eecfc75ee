// Any window, by one thread (`direct`) or by a team (`reduce`): see device/reduce.cuh.

#include "kernels/gpu/families/team.h"

namespace pooltune::gpu {
namespace {

// The taps of every window come in aligned runs of a multiple of this.
i64 run_of(const WindowProblem& problem) {
  if (inner_channels(problem) > 1) return problem.channels;
  if (is_global(problem)) return problem.input_plane();
  const Axis& width = problem.axes[2];
  if (width.adaptive || width.dilation > 1) return 1;
  return std::gcd(std::gcd(width.in, width.kernel), std::gcd(width.stride, width.pad_begin));
}

TeamWork work_of(const WindowProblem& problem) {
  const Reducer reducer = reducer_of(problem);
  return {.reducer = reducer,
          .items = planes_of(problem) * problem.output_plane(),
          .channels = inner_channels(problem),
          .taps = problem.max_taps(),
          .vector = reducer.is_costly ? 1 : widest_vector(problem.dtype, run_of(problem))};
}

Program program_of(const Windows& problem, const TeamWork& work, const Settings& settings,
                   const Target& target) {
  const i64 parts = settings.at("parts");
  Constants constants = constants_of(problem);
  constants.number("kParts", parts).flag("kGlobal", is_global(problem));
  const i64 windows = work.items / problem.batch;
  Program program = work.program(constants, settings, target, ceil_div(work.steps(), parts),
                                 parts > 1 ? windows * parts : 0);
  program.files.insert(program.files.end(), {"window.cuh", "reduce.cuh"});

  program.passes = {work.pass("pool_reduce", settings, windows * parts)};
  if (parts > 1) program.passes.push_back(work.pass("pool_merge", settings, windows));
  return program;
}

std::optional<Offer> offer_direct(const Problem& any, const Target& target) {
  const std::optional<Windows> problem = windows_of(any);
  if (!problem) return std::nullopt;
  const i64 widest = work_of(*problem).vector;
  return Offer{.space = {{block_parameter(128, 256, target), vector_parameter(widest)}},
               .preferred = {{"block", 256}, {"vector", widest}},
               .cost = kThreadPerWindow};
}

Program direct_program(const Problem& any, const Settings& settings, const Target& target) {
  const Windows problem = windows_of(any).value();
  TeamWork work = work_of(problem);
  work.vector = settings.at("vector");
  return program_of(problem, work,
                    {{"block", settings.at("block")}, {"columns", 1}, {"lanes", 1}, {"parts", 1}},
                    target);
}

// Teams win where windows are large and patches would share little between them.
double reduce_cost(const WindowProblem& problem, const TeamWork& work, const Target& target) {
  const bool shares_little = problem.output_plane() <= 2 * problem.input_plane() / work.taps;
  if (!shares_little || work.taps < 32) return kTeamsOnSharedTaps;
  // A tile's copy has work for many threads per window.
  const i64 threads_per_item = work.channels == 1 ? 8 : work.packs();
  const bool is_busy_without = work.items * threads_per_item >= target.busy_threads();
  return is_busy_without && work.taps <= 256 ? kTeamsOnABusyDevice : kTeamsOnLargeWindows;
}

std::optional<Offer> offer_reduce(const Problem& any, const Target& target) {
  const std::optional<Windows> problem = windows_of(any);
  if (!problem || problem->max_taps() < 16) return std::nullopt;
  const TeamWork work = work_of(*problem);
  const i64 parts = work.preferred_parts(target);
  Offer offer{.space = work.space(target, work.steps()),
              .preferred = work.preferred(target, work.items * parts, work.steps() / parts),
              .cost = reduce_cost(*problem, work, target)};
  // Parts pay only while there are too few windows to go round.
  const i64 most_parts = std::min(work.steps() / 16, 8 * target.multiprocessors / work.items);
  offer.space.parameters.push_back({"parts", powers(1, most_parts, 4)});
  offer.space.constraint = [team_fits = offer.space.constraint,
                            steps = work.steps()](const Settings& settings) {
    const i64 parts = settings.at("parts");
    const i64 lanes = settings.at("lanes");
    return team_fits(settings) &&
           (parts == 1 ||
            (lanes * settings.at("columns") == settings.at("block") && parts * lanes <= steps));
  };
  offer.preferred["parts"] = parts;
  return offer;
}

Program reduce_program(const Problem& any, const Settings& settings, const Target& target) {
  const Windows problem = windows_of(any).value();
  return program_of(problem, work_of(problem), settings, target);
}

}  // namespace

Recipe direct_recipe() {
  return {"direct", Purpose::candidate, {"block", "vector"}, offer_direct, direct_program};
}

Recipe reduce_recipe() {
  return {"reduce",
          Purpose::candidate,
          {"block", "columns", "lanes", "parts"},
          offer_reduce,
          reduce_program};
}

}  // namespace pooltune::gpu
