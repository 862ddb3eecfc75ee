#pragma once

#include <cstdio>
#include <string>

namespace pooltune::emulator {

// Why a real driver would have refused the call.
struct Refusal {
  enum class Kind { invalid, no_device, no_memory, fault };

  Kind kind;
  std::string reason;
};

inline void require(bool holds, const char* rule) {
  if (!holds) throw Refusal{Refusal::Kind::invalid, rule};
}

// Runs one call of a vendor's API. `statuses` has that vendor's status for each kind of refusal.
template <class Statuses, class Body>
auto serve(const Statuses& statuses, Body body) -> typename Statuses::value_type {
  try {
    body();
    return {};
  } catch (const Refusal& refusal) {
    std::fprintf(stderr, "emulated GPU: %s\n", refusal.reason.c_str());
    return statuses[static_cast<size_t>(refusal.kind)];
  }
}

}  // namespace pooltune::emulator
