// Stands in for hipRTC.

#include <hip/hiprtc.h>

#include <tuple>

// The constness of these lists differs between releases.
template <class Result, class... Parameters>
std::tuple<Parameters...> parameters_of(Result (*)(Parameters...));
using Strings = std::tuple_element_t<2, decltype(parameters_of(hiprtcCompileProgram))>;

#define RTC(name) hiprtc##name
#define CODE(suffix) hiprtcGetCode##suffix
constexpr const char* kArchPrefix = "gfx";
constexpr hiprtcResult kFailure = HIPRTC_ERROR_COMPILATION;

#include "tests/emulator/rtc.inc"
