#include "tuner/jobs/compile.h"

#include "kernels/base/error.h"
#include "kernels/gpu/child_process.h"
#include "kernels/gpu/families.h"
#include "kernels/gpu/gpu.h"
#include "tuner/jobs/field.h"

namespace pooltune {
namespace {

// In a child process, since hipRTC 5 crashes on an architecture that it does not know.
bool can_compile(const gpu::Compiler& compiler, const std::string& arch) {
  return gpu::run_in_children(
             1, [&](int) { compiler.compile(gpu::pause_program(0).source(), arch); }) == 1;
}

std::unique_ptr<gpu::Compiler> compiler_for(const gpu::Target& target) {
  std::unique_ptr<gpu::Compiler> compiler = gpu::open_compiler(target.vendor);
  if (can_compile(*compiler, target.arch)) return compiler;
  const std::string known = target.vendor == gpu::Vendor::cuda ? "sm_90" : "gfx90a";
  if (can_compile(*compiler, known)) {
    throw InputError("--arch is \"{}\", which {} does not know; it knows {}, for one", target.arch,
                     compiler->identity(), known);
  }
  throw MachineError(
      "{} compiles nothing, not even for {}; install it again, with its device libraries",
      compiler->identity(), known);
}

}  // namespace

CompileJob::CompileJob(const std::string& arch, const std::string& given)
    : target_(gpu::target_for(arch)),
      families_(gpu::families_for(target_)),
      given_(given.empty() ? std::nullopt : std::optional(Schedule::parse(given))),
      cache_(compiler_for(target_), arch) {}

std::vector<Schedule> CompileJob::schedules_of(const NamedProblem& named) const {
  if (is_empty(named.problem)) return {};
  const Catalog catalog(families_, named.problem, {});
  if (given_) return {catalog.complete(*given_)};
  std::vector<Schedule> schedules = field_of(catalog, *named.space, families_).schedules();
  std::erase(schedules, catalog.default_schedule());
  schedules.insert(schedules.begin(), catalog.default_schedule());
  return schedules;
}

Result CompileJob::run(const NamedProblem& named) {
  const std::vector<Schedule> schedules = schedules_of(named);
  std::vector<gpu::Program> programs;
  std::vector<std::string> sources;
  for (const Schedule& schedule : schedules) {
    programs.push_back(gpu::program_for(named.problem, schedule, target_).value());
    sources.push_back(programs.back().source());
  }
  cache_.precompile(sources);

  Result result(Subject{
      named.name,
      ProblemText(named.problem),
      {.backend = std::string(name_of(target_.vendor)), .device = target_.arch, .cache = "hot"}});
  for (size_t i = 0; i < schedules.size(); ++i) {
    try {
      const gpu::Resources used = cache_.compile(sources[i]).resources;
      result.candidates.push_back({schedules[i], used.registers, programs[i].shared_bytes,
                                   used.spilled_bytes, used.local_bytes});
      if (i == 0) result.schedule = schedules[i].text();
    } catch (const MachineError& error) {
      if (result.error.empty())
        result.error = fmt::format("{}: {}", schedules[i].text(), error.what());
      result.ending = Ending::no_answer;
    }
  }
  return result;
}

}  // namespace pooltune
