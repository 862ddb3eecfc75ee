// Compiles each GPU family's preferred schedule for each problem of the config on standard input.
// It writes the machine code into the folder that is its argument, and prints a line of JSON for
// each.

#include <fstream>
#include <iostream>

#include "kernels/gpu/compile_cache.h"
#include "kernels/gpu/families.h"
#include "kernels/gpu/gpu.h"
#include "kernels/schedule/catalog.h"
#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"

namespace pooltune {
namespace {

struct Variant {
  Json facts;
  std::string source;
};

std::vector<Variant> variants_of(const Json& config, const gpu::Target& target) {
  const std::vector<Family> families = gpu::families_for(target);
  std::vector<Variant> variants;
  for (const NamedProblem& named : read_config(config, "standard input")) {
    const Catalog catalog(families, named.problem, {});
    for (const Catalog::Entry& entry : catalog.entries()) {
      if (entry.family->purpose != Purpose::candidate) continue;
      const Schedule schedule = entry.preferred();
      variants.push_back({{{"name", named.name},
                           {"problem", to_config(named.problem)},
                           {"schedule", schedule.text()},
                           {"is_default", schedule == catalog.default_schedule()}},
                          gpu::program_for(named.problem, schedule, target).value().source()});
    }
  }
  return variants;
}

void write_cubins(const std::string& folder) {
  const gpu::Target target = gpu::target_of_class("H100 (sm_90, 132 SMs)");
  gpu::CompileCache cache(gpu::open_compiler(target.vendor), target.arch);
  std::vector<Variant> variants = variants_of(Json::parse(std::cin), target);
  std::vector<std::string> sources;
  sources.reserve(variants.size());
  for (const Variant& variant : variants) sources.push_back(variant.source);
  cache.precompile(sources);
  for (size_t i = 0; i < variants.size(); ++i) {
    const gpu::Binary binary = cache.compile(sources[i]);
    const std::string path = fmt::format("{}/{}.cubin", folder, i);
    std::ofstream(path, std::ios::binary) << binary.code;
    variants[i].facts.update(
        {{"path", path},
         {"compiler", cache.compiler().identity()},
         {"registers", binary.resources.registers},
         {"local_bytes", binary.resources.spilled_bytes + binary.resources.local_bytes}});
    std::cout << variants[i].facts << '\n';
  }
}

}  // namespace
}  // namespace pooltune

int main(int count, char** arguments) try {
  pooltune::write_cubins(count > 1 ? arguments[1] : ".");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
