#pragma once

#include <string>
#include <string_view>

namespace pooltune {

// 128 bits in hexadecimal, the same in every build. It guards against accidents, not an adversary.
std::string digest_of(std::string_view bytes);

}  // namespace pooltune
