#include "tuner/jobs/run.h"

#include "apps/pooltune/shared.h"

namespace pooltune {
namespace {

int run(Shared shared, RunRequest request) {
  request.output = std::exchange(shared.output, "");
  request.filter = shared.filter;
  request.shapes = shared.shapes;
  request.schedule = shared.schedule;
  request.database = shared.database_path();
  request.device = shared.device_options();
  request.device.with_peers = !shared.schedule.empty();
  if (shared.backend.empty() && shared.plugin.empty()) request.device.backend = "cpu";
  const Result result = run_on_user_data(request);
  if (shared.json) shared.emit_json({}, Json::array({result.row}));
  return exit_code_of(result.ending);
}

}  // namespace

void add_run(Flags program, Shared& shared) {
  const auto request = std::make_shared<RunRequest>();
  Flags flags = shared.command(program, "run", "Compute one problem on your own .npy files",
                               [&shared, request] { return run(shared, *request); });
  flags.text("PROBLEM", request->config, "FILE",
             "A config or ONNX model with one problem; - is standard input", true);
  flags.text("--input", request->input, "FILE", "The input tensor; bf16 travels as f32", true);
  flags.text("--indices", request->indices, "FILE", "Where to write the indices");
  flags.text("--coords", request->coords, "FILE", "bilinear_sample's coordinates");
  flags.text("--rois", request->rois, "FILE", "roi_align's boxes");
  flags.text("--lod", request->lod, "FILE", "sequence_pool's offsets, in place of the config's");
}

}  // namespace pooltune
