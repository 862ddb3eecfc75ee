#include "tuner/base/printable.h"

namespace pooltune {

std::string printable(std::string text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool is_c1_control =
        byte == 0xc2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (byte < 0x20 || byte == 0x7f || is_c1_control) text.replace(i, is_c1_control ? 2 : 1, "?");
  }
  return text;
}

}  // namespace pooltune
