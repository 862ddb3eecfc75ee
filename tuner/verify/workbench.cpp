#include "tuner/verify/workbench.h"

#include <fmt/core.h>

#include "tuner/base/stopwatch.h"
#include "tuner/verify/host_view.h"

namespace pooltune {
namespace {

constexpr i64 kWorkspaceAlignment = 256;

// Large, finite floats. It varies, so that no 8-bit result can equal it every time.
std::byte poison_number(i64 number) { return static_cast<std::byte>(0x7b - number % 8); }

}  // namespace

Placement placement_of(Dataset dataset) {
  using enum Placement;
  constexpr std::array kPlacements{at_start, at_end,     misaligned, at_end,
                                   at_start, misaligned, at_end};
  return kPlacements[static_cast<size_t>(dataset)];
}

std::string describe_conditions(Dataset dataset) {
  constexpr std::array kWords{"begin where mapped memory does", "end where mapped memory does",
                              "are aligned no more than they must be"};
  return fmt::format("on {} data, in buffers that {}", name_of(dataset),
                     kWords[static_cast<size_t>(placement_of(dataset))]);
}

Workbench::Workbench(Backend& backend, Problem problem, i64 alignment)
    : backend_(backend), problem_(std::move(problem)), workspace_(backend, 0, kWorkspaceAlignment) {
  i64 skew = 1;
  for (const Operand& operand : operands_of(problem_)) {
    tensors_.push_back(
        {operand, {backend, operand.bytes(), std::max(size_of(operand.dtype), alignment), skew}});
    // Each differently, so that aligning one does not align another.
    skew += 2;
  }
}

void Workbench::load(Dataset dataset) {
  if (loaded_ == dataset) return;
  expectation_.reset();
  loaded_.reset();
  const bool is_host = backend_.info().is_host;
  for (auto& [operand, device, mirror] : tensors_) {
    device.move_to(placement_of(dataset));
    if (operand.is_written()) continue;
    if (!is_host) mirror.resize(device.bytes());
    host_inputs_.set(operand.role, is_host ? device.data() : mirror.data());
  }
  generate_inputs(problem_, dataset, host_inputs_);
  for (const auto& [operand, device, mirror] : tensors_) {
    if (!mirror.empty()) backend_.upload(device.data(), mirror.data(), device.bytes());
  }
  loaded_digest_ = digest_of_inputs();
  loaded_ = dataset;
}

void Workbench::expect(Dataset dataset, Coverage coverage) {
  load(dataset);
  if (expectation_) return;
  // Its windows are all alike, or else the only ones of interest are among the stretches.
  if (is_uniform(dataset)) coverage.terms = std::min<i64>(coverage.terms, 1 << 21);
  expectation_.emplace(problem_, host_inputs_, stretches_of(problem_, coverage));
}

Buffers Workbench::buffers() const {
  Buffers buffers;
  for (const Tensor& tensor : tensors_) buffers.set(tensor.operand.role, tensor.device.data());
  return buffers;
}

void* Workbench::workspace_for(const Kernel& kernel) {
  if (kernel.workspace_bytes() > workspace_.bytes())
    workspace_ = GuardedBuffer(backend_, kernel.workspace_bytes(), kWorkspaceAlignment);
  return workspace_.data();
}

size_t Workbench::digest_of_inputs() const {
  // In pieces, so that a device's tensors need no second copy on the host.
  constexpr i64 kPiece = 64 << 20;
  u64 digest = 0;
  for (const auto& [operand, device, mirror] : tensors_) {
    for (i64 done = 0; !operand.is_written() && done < device.bytes(); done += kPiece) {
      digest = random_bits(
          digest, HostView(backend_, device.data() + done, std::min(kPiece, device.bytes() - done))
                      .digest());
    }
  }
  return digest;
}

std::optional<std::string> Workbench::find_damage(bool to_inputs) {
  bool is_intact = workspace_.check_guards();
  for (Tensor& tensor : tensors_) is_intact &= tensor.device.check_guards();
  if (is_intact && (!to_inputs || digest_of_inputs() == loaded_digest_)) return std::nullopt;
  loaded_.reset();
  return is_intact ? "it changed its input" : "it wrote outside its buffers";
}

void Workbench::run_poisoned(const Kernel& kernel, std::byte poison) {
  void* workspace = workspace_for(kernel);
  backend_.fill(workspace, poison, workspace_.bytes());
  for (const auto& [operand, device, mirror] : tensors_) {
    if (operand.is_written()) backend_.fill(device.data(), poison, device.bytes());
  }
  const Buffers all = buffers();
  backend_.time(kernel, {&all, 1}, 0, 1, workspace);
}

std::optional<std::string> Workbench::check(const Kernel& kernel, Dataset dataset,
                                            bool with_indices) {
  if (!applies_to(problem_, dataset)) return std::nullopt;
  expect(dataset);
  run_poisoned(kernel, poison_number(static_cast<i64>(dataset)));
  if (auto damage = find_damage()) return damage;
  const auto difference = expectation_->compare(backend_, buffers(), with_indices);
  if (!difference) return std::nullopt;
  return fmt::format("on {} data, {}", name_of(dataset), *difference);
}

std::optional<std::string> Workbench::repeat(const Kernel& kernel, i64 most_calls,
                                             double most_seconds) {
  expect(Dataset::random);
  const Stopwatch clock;
  std::optional<size_t> right_digest;
  for (i64 call = 0; call < most_calls && (call == 0 || clock.seconds() < most_seconds); ++call) {
    run_poisoned(kernel, poison_number(call));
    const size_t digest = expectation_->digest(backend_, buffers());
    if (digest == right_digest) continue;
    if (const auto difference = expectation_->compare(backend_, buffers(), true)) {
      return find_damage().value_or(
          fmt::format("in call {} on the same random data, {}", call + 1, *difference));
    }
    right_digest = digest;
  }
  return find_damage();
}

}  // namespace pooltune
