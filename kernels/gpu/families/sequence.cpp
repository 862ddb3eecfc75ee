// sequence_pool, by a team per sequence (`ragged`) or per run of rows (`chunks`): see
// device/sequence.cuh.

#include "kernels/gpu/families/team.h"

namespace pooltune::gpu {
namespace {

bool takes_one_row(const SequenceProblem& problem) {
  return problem.reduce == SequenceReduction::first || problem.reduce == SequenceReduction::last;
}

// The rows decide how wide sums and positions are.
i64 most_rows(const SequenceProblem& problem) {
  const i64 rows = problem.offsets.rows();
  if (rows >= kLongAxis) return std::numeric_limits<i64>::max();
  return rows > kShortSum ? kLongAxis - 1 : kShortSum;
}

TeamWork work_of(const SequenceProblem& problem) {
  const i64 sequences = problem.offsets.sequences();
  // Lengths vary, and the longest sequence ends last. Rounded, so that like batches share code.
  const i64 length = ceil_power_of_two(ceil_div(problem.offsets.rows(), sequences));
  return {.reducer = reducer_of(problem),
          .items = sequences,
          .channels = problem.width,
          .taps = takes_one_row(problem) ? 1 : length,
          .vector = widest_vector(problem.dtype, problem.width)};
}

std::optional<Offer> offer_ragged(const Problem& any, const Target& target) {
  const auto* problem = std::get_if<SequenceProblem>(&any);
  if (problem == nullptr) return std::nullopt;
  const TeamWork work = work_of(*problem);
  return Offer{work.space(target, work.steps()), work.preferred(target, work.items, work.steps())};
}

Program ragged_program(const Problem& any, const Settings& settings, const Target& target) {
  const auto& problem = std::get<SequenceProblem>(any);
  const TeamWork work = work_of(problem);
  Program program = work.program(constants_of(problem), settings, target, work.steps(), 0);
  program.files.emplace_back("sequence.cuh");
  program.most_rows = most_rows(problem);
  program.passes = {work.pass("pool_ragged", settings, 1)};
  return program;
}

std::optional<Offer> offer_chunks(const Problem& any, const Target& target) {
  const auto* problem = std::get_if<SequenceProblem>(&any);
  if (problem == nullptr || takes_one_row(*problem)) return std::nullopt;
  const TeamWork work = work_of(*problem);
  const i64 parts = work.preferred_parts(target);
  // It beats `ragged`, which costs 1, where there are too few sequences to go round.
  Offer offer{work.space(target, problem->offsets.rows()),
              work.preferred(target, work.items * parts, work.steps() / parts),
              parts > 1 ? 0.67 : 2};
  offer.space.parameters.push_back({"steps", {4, 16, 64}});
  // Smaller teams would only find their sequence more often.
  offer.space.constraint = [team_fits = offer.space.constraint,
                            rows = problem->offsets.rows()](const Settings& settings) {
    const i64 team = settings.at("lanes") * settings.at("columns");
    return team_fits(settings) && (team == 32 || team == settings.at("block")) &&
           settings.at("lanes") * settings.at("steps") <= 2 * rows;
  };
  offer.preferred["steps"] = work.steps() / parts / offer.preferred["lanes"];
  return offer;
}

Program chunks_program(const Problem& any, const Settings& settings, const Target& target) {
  const auto& problem = std::get<SequenceProblem>(any);
  const TeamWork work = work_of(problem);
  const i64 chunk_rows = settings.at("lanes") * settings.at("steps");

  Program program = work.program(constants_of(problem).number("kChunkRows", chunk_rows), settings,
                                 target, chunk_rows, 1);
  program.files.emplace_back("sequence.cuh");
  program.most_rows = most_rows(problem);
  program.passes = {work.pass("pool_chunks", settings, 1), work.pass("pool_merge", settings, 1)};
  program.passes[0].rows_per_unit = chunk_rows;
  return program;
}

}  // namespace

Recipe ragged_recipe() {
  return {
      "ragged", Purpose::candidate, {"block", "columns", "lanes"}, offer_ragged, ragged_program};
}

Recipe chunks_recipe() {
  return {"chunks",
          Purpose::candidate,
          {"block", "columns", "lanes", "steps"},
          offer_chunks,
          chunks_program};
}

}  // namespace pooltune::gpu
