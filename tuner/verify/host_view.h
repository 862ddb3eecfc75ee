#pragma once

#include <vector>

#include "kernels/schedule/backend.h"

namespace pooltune {

// Device memory where the host can read it: in place, or else as a copy.
class HostView {
 public:
  HostView(Backend& backend, const void* device, i64 bytes) : data_(device), bytes_(bytes) {
    if (backend.info().is_host) return;
    copy_.resize(bytes);
    backend.download(copy_.data(), device, bytes);
    data_ = copy_.data();
  }

  const void* data() const { return data_; }
  size_t digest() const {
    return std::hash<std::string_view>()(
        {static_cast<const char*>(data_), static_cast<size_t>(bytes_)});
  }

 private:
  const void* data_;
  i64 bytes_;
  std::vector<std::byte> copy_;
};

}  // namespace pooltune
