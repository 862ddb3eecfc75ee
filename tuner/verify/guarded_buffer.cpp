#include "tuner/verify/guarded_buffer.h"

#include <algorithm>
#include <cstring>

#include "tuner/verify/host_view.h"

namespace pooltune {
namespace {

constexpr i64 kGuardBytes = 4 << 10;
constexpr i64 kUnfencedGuardBytes = 64 << 10;

// NaN in every float type, yet not the −1 that a kernel may write as an index.
const std::byte* guard_pattern(i64 offset) {
  static const std::vector<std::byte> kPattern = [] {
    std::vector<std::byte> pattern(kUnfencedGuardBytes + 1, std::byte{0xff});
    for (size_t i = 0; i < pattern.size(); i += 2) pattern[i] = std::byte{0xfd};
    return pattern;
  }();
  return kPattern.data() + offset % 2;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Backend& backend, i64 bytes, i64 alignment, i64 skew)
    : backend_(&backend), bytes_(bytes), alignment_(alignment), skew_(skew) {
  const i64 room = round_up(bytes + 16 * alignment, 256);
  const std::optional<i64> fenced = backend.fenced_size(room);
  margin_ = fenced ? 0 : kUnfencedGuardBytes;
  capacity_ = fenced.value_or(room + 2 * margin_);
  memory_ = backend.allocate(capacity_);
  move_to(Placement::at_start);
}

void GuardedBuffer::move_to(Placement placement) {
  offset_ = margin_;
  if (placement == Placement::misaligned) offset_ += skew_ * alignment_;
  if (placement == Placement::at_end && margin_ == 0)
    offset_ = (capacity_ - bytes_) / alignment_ * alignment_;
  set_guards();
}

std::array<std::pair<i64, i64>, 2> GuardedBuffer::guards() const {
  const i64 most = std::max(margin_, kGuardBytes);
  const i64 before = std::min(offset_, most);
  const i64 end = offset_ + bytes_;
  return {{{offset_ - before, before}, {end, std::min(capacity_ - end, most)}}};
}

void GuardedBuffer::set_guards() {
  for (const auto& [offset, bytes] : guards())
    backend_->upload(memory_.get() + offset, guard_pattern(offset), bytes);
}

bool GuardedBuffer::check_guards() {
  for (const auto& [offset, bytes] : guards()) {
    if (bytes == 0 || std::memcmp(HostView(*backend_, memory_.get() + offset, bytes).data(),
                                  guard_pattern(offset), bytes) == 0)
      continue;
    set_guards();
    return false;
  }
  return true;
}

}  // namespace pooltune
