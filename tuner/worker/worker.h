#pragma once

namespace pooltune {

// `check --against` talks to the workers of older releases, so a request, once released, keeps its
// meaning. docs/architecture.md lists them.
inline constexpr int kWorkerProtocol = 1;

// The main function of `pooltune worker`: the process that opens a device and runs kernels on it,
// so that whatever they do costs the tuner one trial. It answers each line of JSON with another.
int serve_as_worker();

}  // namespace pooltune
