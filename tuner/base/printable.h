#pragma once

#include <string>

namespace pooltune {

// Text from a user's file, with the control characters that could steer a terminal replaced.
std::string printable(std::string text);

}  // namespace pooltune
