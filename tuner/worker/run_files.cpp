#include "tuner/worker/run_files.h"

#include "kernels/base/error.h"
#include "tuner/base/npy.h"

namespace pooltune {
namespace {

std::vector<std::byte> contents_of(const Operand& operand, const Problem& problem,
                                   const std::string& path) {
  if (operand.is_written()) return std::vector<std::byte>(operand.bytes());
  if (const auto* offsets = std::get_if<Offsets>(&operand.contents)) {
    const std::vector<i64> values = offsets->values();
    const auto bytes = std::as_bytes(std::span(values));
    return {bytes.begin(), bytes.end()};
  }
  std::vector<std::byte> data = npy::read_tensor(path, operand);
  try {
    if (!is_empty(problem)) check_contents(operand, sizes_of(problem), data.data());
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
  return data;
}

}  // namespace

void run_on_files(const Problem& problem, const RunFiles& files,
                  const std::function<void(const Buffers&)>& compute) {
  const Operands operands = operands_of(problem);
  ByRole<std::vector<std::byte>> data;
  Buffers host;
  for (const Operand& operand : operands) {
    data[operand.role] = contents_of(operand, problem, files[operand.role]);
    host.set(operand.role, data[operand.role].data());
  }
  if (!is_empty(problem)) compute(host);
  for (const Operand& operand : operands) {
    if (operand.is_written() && !files[operand.role].empty())
      npy::write_tensor(files[operand.role], operand, data[operand.role]);
  }
}

void run_from_host(Backend& backend, const Kernel& kernel, const Problem& problem,
                   const Buffers& host, i64 alignment) {
  const DeviceMemory workspace = backend.allocate(kernel.workspace_bytes());
  if (backend.info().is_host && alignment <= i64{alignof(std::max_align_t)}) {
    backend.time(kernel, {&host, 1}, 0, 1, workspace.get());
    return;
  }
  const Operands operands = operands_of(problem);
  std::vector<DeviceMemory> memory;
  Buffers device;
  for (const Operand& operand : operands) {
    device.set(operand.role, memory.emplace_back(backend.allocate(operand.bytes())).get());
    if (!operand.is_written())
      backend.upload(device[operand.role], host[operand.role], operand.bytes());
  }
  backend.time(kernel, {&device, 1}, 0, 1, workspace.get());
  for (const Operand& operand : operands) {
    if (operand.is_written())
      backend.download(host[operand.role], device[operand.role], operand.bytes());
  }
}

}  // namespace pooltune
