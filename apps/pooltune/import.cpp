#include "apps/pooltune/shared.h"
#include "tuner/import/imported.h"
#include "tuner/jobs/problem_list.h"

namespace pooltune {
namespace {

int print_config(const Shared& shared) {
  std::vector<NamedProblem> problems =
      load_problems(shared.files, {.imports = true, .shapes = shared.shapes});
  keep_matching(problems, shared.filter);
  shared.emit(config_text(problems));
  return 0;
}

}  // namespace

void add_import(Flags program, Shared& shared) {
  shared
      .command(program, "import", "Print the config for a model or another benchmark's shapes",
               [&shared] { return print_config(shared); })
      .texts("FILES", shared.files, "FILE",
             "ONNX models, benchdnn shape files or MIOpenDriver command lines; - is standard input",
             true);
}

}  // namespace pooltune
