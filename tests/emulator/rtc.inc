// The stand-in for NVRTC or hipRTC, whose functions differ only in their names. The including file
// has the vendor's header, and defines RTC(name), CODE(suffix), Strings, kArchPrefix and kFailure.

#include <cstring>

#include "tests/emulator/machine.h"

using namespace pooltune::emulator;

namespace {

template <class Body>
RTC(Result)
on_program(RTC(Program) program, Body body) {
  return serve(std::array{kFailure}, [&] { body(*own<Compilation>(program)); });
}

}  // namespace

const char* RTC(GetErrorString)(RTC(Result) /*result*/) { return "refused by the emulator"; }

RTC(Result) RTC(Version)(int* major, int* minor) {
  *major = 0;
  *minor = compiler_fingerprint();
  return {};
}

RTC(Result)
RTC(CreateProgram)
(RTC(Program) * program, const char* source, const char* /*name*/, int /*count*/,
 Strings /*headers*/, Strings /*names*/) {
  hand_out(program, new Compilation{source});
  return {};
}

RTC(Result) RTC(DestroyProgram)(RTC(Program) * program) {
  return on_program(*program, [](Compilation& own) { delete &own; });
}

RTC(Result) RTC(CompileProgram)(RTC(Program) program, int count, Strings options) {
  return on_program(program, [&](Compilation& own) {
    own.compile({options, options + count}, kArchPrefix);
  });
}

RTC(Result) RTC(GetProgramLogSize)(RTC(Program) program, size_t* size) {
  return on_program(program, [&](Compilation& own) { *size = own.log.size() + 1; });
}

RTC(Result) RTC(GetProgramLog)(RTC(Program) program, char* log) {
  return on_program(
      program, [&](Compilation& own) { std::memcpy(log, own.log.c_str(), own.log.size() + 1); });
}

RTC(Result) CODE(Size)(RTC(Program) program, size_t* size) {
  return on_program(program, [&](Compilation& own) { *size = own.image.size(); });
}

RTC(Result) CODE()(RTC(Program) program, char* code) {
  return on_program(program, [&](Compilation& own) { own.image.copy(code, own.image.size()); });
}
