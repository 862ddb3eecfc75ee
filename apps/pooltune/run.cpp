#include "tuner/jobs/run.h"

#include "apps/pooltune/shared.h"
#include "tuner/config/json.h"

namespace pooltune {
namespace {

int run(Shared shared, RunRequest request) {
  request.files[Role::output] = std::exchange(shared.output, "");
  request.filter = shared.filter;
  request.shapes = shared.shapes;
  request.schedule = shared.schedule;
  request.database = shared.database_path();
  request.device = shared.device_options();
  request.device.with_peers = !shared.schedule.empty();
  if (shared.backend.empty() && shared.plugin.empty()) request.device.backend = "cpu";
  const Result result = run_on_user_data(request);
  if (shared.json) shared.emit_results(ResultKind::run, {}, {result});
  return exit_code_of(result.ending);
}

}  // namespace

void add_run(Flags program, Shared& shared) {
  const auto request = std::make_shared<RunRequest>();
  Flags flags = shared.command(program, "run", "Compute one problem on your own .npy files",
                               [&shared, request] { return run(shared, *request); });
  flags.text("PROBLEM", request->config, "FILE",
             "A config or ONNX model with one problem; - is standard input", true);
  for (const FileFlag& flag : kFileFlags) {
    if (flag.help != nullptr) flags.text(flag.name, request->files[flag.role], "FILE", flag.help);
  }
}

}  // namespace pooltune
