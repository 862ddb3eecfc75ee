// Stands in for libnvrtc.

#include <nvrtc.h>

#define RTC(name) nvrtc##name
#define CODE(suffix) nvrtcGetCUBIN##suffix
using Strings = const char* const*;
constexpr const char* kArchPrefix = "sm_";
constexpr nvrtcResult kFailure = NVRTC_ERROR_COMPILATION;

#include "tests/emulator/rtc.inc"
