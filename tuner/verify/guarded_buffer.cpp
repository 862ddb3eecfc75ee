#include "tuner/verify/guarded_buffer.h"

#include <algorithm>
#include <array>

namespace pooltune {
namespace {

// NaN in every float type, yet not the −1 that a kernel may write as an index.
constexpr std::array kPattern{std::byte{0xfd}, std::byte{0xff}};

template <size_t kBytes>
std::array<std::byte, kBytes> guard_zone() {
  std::array<std::byte, kBytes> zone{};
  for (size_t i = 0; i < kBytes; ++i) zone[i] = kPattern[i % 2];
  return zone;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Backend& backend, i64 bytes)
    : backend_(&backend), bytes_(bytes), memory_(backend.allocate(bytes + 2 * kGuardBytes)) {
  set_guards();
}

void GuardedBuffer::set_guards() {
  const auto zone = guard_zone<kGuardBytes>();
  for (std::byte* guard : {memory_.get(), data() + bytes_}) {
    backend_->upload(guard, zone.data(), kGuardBytes);
  }
}

bool GuardedBuffer::check_guards() {
  std::array<std::byte, kGuardBytes> found{};
  for (const std::byte* guard : {memory_.get(), data() + bytes_}) {
    backend_->download(found.data(), guard, kGuardBytes);
    if (found != guard_zone<kGuardBytes>()) {
      set_guards();
      return false;
    }
  }
  return true;
}

}  // namespace pooltune
