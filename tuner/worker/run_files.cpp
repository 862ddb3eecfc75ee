#include "tuner/worker/run_files.h"

#include <cmath>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/reference/elements.h"
#include "tuner/io/npy.h"

namespace pooltune {
namespace {

void check_image_numbers(const RoiAlignProblem& problem, const void* boxes,
                         const std::string& path) {
  for (i64 box = 0; box < problem.rois; ++box) {
    const double image = reference::load_element(problem.images.coordinate_dtype(), boxes, 5 * box);
    if (image >= 0 && image < static_cast<double>(problem.images.batch) &&
        image == std::floor(image))
      continue;
    throw InputError("{}: rois[{}] has the image number {}; it must be a whole number from 0 to {}",
                     path, box, image, problem.images.batch - 1);
  }
}

std::vector<std::byte> second_input(const Problem& problem, const Tensors& tensors,
                                    const RunFiles& files) {
  if (!tensors.second) return {};
  if (const auto* sequences = std::get_if<SequenceProblem>(&problem)) {
    const std::vector<i64> offsets = sequences->offsets.values();
    const auto bytes = std::as_bytes(std::span(offsets));
    return {bytes.begin(), bytes.end()};
  }
  std::vector<std::byte> data = npy::read_tensor(files.second, *tensors.second);
  if (const auto* boxes = std::get_if<RoiAlignProblem>(&problem);
      boxes != nullptr && !is_empty(problem)) {
    check_image_numbers(*boxes, data.data(), files.second);
  }
  return data;
}

}  // namespace

void run_on_files(const Problem& problem, const RunFiles& files,
                  const std::function<void(const Buffers&)>& compute) {
  const Tensors tensors = tensors_of(problem);
  const std::vector<std::byte> input = npy::read_tensor(files.input, tensors.input);
  const std::vector<std::byte> second = second_input(problem, tensors, files);
  std::vector<std::byte> output(tensors.output.bytes());
  std::vector<std::byte> indices(tensors.indices ? tensors.indices->bytes() : 0);
  if (!is_empty(problem)) compute({input.data(), second.data(), output.data(), indices.data()});
  npy::write_tensor(files.output, tensors.output, output);
  if (tensors.indices && !files.indices.empty())
    npy::write_tensor(files.indices, *tensors.indices, indices);
}

void run_from_host(Backend& backend, const Kernel& kernel, const Problem& problem,
                   const Buffers& host) {
  const DeviceMemory workspace = backend.allocate(kernel.workspace_bytes());
  if (backend.info().is_host) {
    backend.time(kernel, {&host, 1}, 0, 1, workspace.get());
    return;
  }
  const Tensors tensors = tensors_of(problem);
  const auto place = [&](const std::optional<TensorSpec>& tensor, const void* contents) {
    DeviceMemory memory = tensor ? backend.allocate(tensor->bytes()) : nullptr;
    if (contents != nullptr) backend.upload(memory.get(), contents, tensor->bytes());
    return memory;
  };
  const DeviceMemory input = place(tensors.input, host.input);
  const DeviceMemory second = place(tensors.second, host.second);
  const DeviceMemory output = place(tensors.output, nullptr);
  const DeviceMemory indices = place(tensors.indices, nullptr);
  const Buffers device{input.get(), second.get(), output.get(), indices.get()};
  backend.time(kernel, {&device, 1}, 0, 1, workspace.get());
  backend.download(host.output, output.get(), tensors.output.bytes());
  if (tensors.indices) backend.download(host.indices, indices.get(), tensors.indices->bytes());
}

}  // namespace pooltune
