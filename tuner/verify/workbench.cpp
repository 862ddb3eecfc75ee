#include "tuner/verify/workbench.h"

#include <fmt/core.h>

namespace pooltune {
namespace {

i64 bytes_of(const std::optional<TensorSpec>& tensor) { return tensor ? tensor->bytes() : 0; }

}  // namespace

Workbench::Workbench(Backend& backend, Problem problem)
    : backend_(backend),
      problem_(std::move(problem)),
      tensors_(tensors_of(problem_)),
      input_(backend, tensors_.input.bytes()),
      second_(backend, bytes_of(tensors_.second)),
      output_(backend, tensors_.output.bytes()),
      indices_(backend, bytes_of(tensors_.indices)),
      workspace_(backend, 0) {}

const void* Workbench::stage(GuardedBuffer& device, std::unique_ptr<std::byte[]>& mirror,
                             void (*generate)(const Problem&, Dataset, void*), Dataset dataset) {
  if (backend_.info().is_host) {
    generate(problem_, dataset, device.data());
    return device.data();
  }
  if (!mirror) mirror = std::make_unique_for_overwrite<std::byte[]>(device.bytes());
  generate(problem_, dataset, mirror.get());
  backend_.upload(device.data(), mirror.get(), device.bytes());
  return mirror.get();
}

void Workbench::load(Dataset dataset) {
  if (loaded_ == dataset) return;
  expectation_.reset();
  host_inputs_.input = stage(input_, input_mirror_, generate_input, dataset);
  host_inputs_.second = stage(second_, second_mirror_, generate_second_input, dataset);
  loaded_ = dataset;
}

void Workbench::expect(Dataset dataset) {
  load(dataset);
  if (!expectation_) expectation_.emplace(problem_, host_inputs_);
}

Buffers Workbench::buffers() const {
  return {input_.data(), tensors_.second ? second_.data() : nullptr, output_.data(),
          tensors_.indices ? indices_.data() : nullptr};
}

void* Workbench::workspace_for(const Kernel& kernel) {
  if (kernel.workspace_bytes() > workspace_.bytes()) {
    workspace_ = GuardedBuffer(backend_, kernel.workspace_bytes());
  }
  return workspace_.data();
}

bool Workbench::check_guards() {
  bool intact = true;
  for (GuardedBuffer* buffer : {&input_, &second_, &output_, &indices_, &workspace_}) {
    intact &= buffer->check_guards();
  }
  if (!intact) loaded_.reset();
  return intact;
}

const void* Workbench::fetch(const GuardedBuffer& device, DType dtype,
                             const Expectation::Stretch& stretch, std::vector<std::byte>& copy) {
  const std::byte* first = device.data() + stretch.first * size_of(dtype);
  if (backend_.info().is_host) return first;
  copy.resize(stretch.count * size_of(dtype));
  backend_.download(copy.data(), first, static_cast<i64>(copy.size()));
  return copy.data();
}

std::optional<std::string> Workbench::check(const Kernel& kernel, Dataset dataset,
                                            bool with_indices) {
  expect(dataset);

  // Large, finite floats. It varies, so that no 8-bit result can equal it in every dataset.
  const auto poison = static_cast<std::byte>(0x7b - static_cast<int>(dataset));
  void* workspace = workspace_for(kernel);
  for (const GuardedBuffer* buffer : {&output_, &indices_, &workspace_}) {
    backend_.fill(buffer->data(), poison, buffer->bytes());
  }
  const Buffers all = buffers();
  backend_.time(kernel, {&all, 1}, 0, 1, workspace);
  if (!check_guards()) return "it wrote outside its buffers";

  std::vector<std::byte> output_copy;
  std::vector<std::byte> index_copy;
  for (const Expectation::Stretch& stretch : expectation_->stretches()) {
    const void* output = fetch(output_, tensors_.output.dtype, stretch, output_copy);
    const void* indices = with_indices && tensors_.indices
                              ? fetch(indices_, tensors_.indices->dtype, stretch, index_copy)
                              : nullptr;
    if (const auto difference = expectation_->compare(stretch, output, indices)) {
      return fmt::format("on {} data, {}", name_of(dataset), *difference);
    }
  }
  return std::nullopt;
}

}  // namespace pooltune
