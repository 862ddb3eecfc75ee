// A libFuzzer target for the parsers that we wrote. The first byte picks one. Any input may be
// refused with an InputError; what is accepted must be consistent.

#include <sstream>

#include "kernels/base/error.h"
#include "kernels/problem/distance.h"
#include "kernels/problem/to_c.h"
#include "kernels/problem/traffic.h"
#include "tuner/base/npy.h"
#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"

namespace pooltune {
namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

void fuzz_config(const std::string& text) {
  for (const NamedProblem& named : read_config(parse_json(text), "fuzz")) {
    expect(traffic_of(named.problem, 64).read[Role::input] <=
           operands_of(named.problem)[Role::input].bytes());
    const pooltune_problem described = to_c(named.problem);
    expect(distance(described, described, 1) == 0);
    try {
      expect(key_of(read_problem(to_config(named.problem))) == key_of(named.problem));
    } catch (const InputError&) {
      expect(false);
    }
  }
}

void fuzz_schedule(const std::string& text) {
  const Schedule schedule = Schedule::parse(text);
  expect(Schedule::parse(schedule.text()) == schedule);
}

void fuzz_npy(const std::string& bytes) {
  std::istringstream stream(bytes);
  expect(npy::read(stream).data.size() < bytes.size());
}

}  // namespace
}  // namespace pooltune

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace pooltune;
  if (size == 0) return 0;
  try {
    (data[0] == 's' ? fuzz_schedule
                    : (data[0] == 'n' ? fuzz_npy : fuzz_config))({data + 1, size - 1});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
