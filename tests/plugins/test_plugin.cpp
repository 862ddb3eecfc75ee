// A plugin that misbehaves on request. Its parameter "fault" picks the misdeed; any that is not
// listed below is the reference, and right. It is set up by the environment, or by a file beside it
// of the same name with ".settings" added, which lets two copies differ:
//   TEST_PLUGIN_FAULTS     the parameter's values, such as "0,1,2"; "" for no parameters
//   TEST_PLUGIN_PARAMETER  the parameter's name
//   TEST_PLUGIN_DELAY_US   added to each call
//   TEST_PLUGIN_QUICK      a value of the parameter that has no such delay
//   TEST_PLUGIN_VERSION, TEST_PLUGIN_FLAGS
//   TEST_PLUGIN_TAKES      0 to take no problem
//   TEST_PLUGIN_CRASH_IN   "load", "takes" or "prepare"

#include <dlfcn.h>
#include <pooltune/plugin.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <thread>

#include "kernels/reference/reference.h"

namespace {

using pooltune::i64;
using pooltune::Role;

enum Fault {
  none,
  skips_work,
  crashes,
  hangs,
  overruns,
  drops_nan,
  one_ulp_off,
  exits,
  reports_error,
  zero_start,
  stops_working,
  repeats_answer,
  wipes_input,
  finite_start,
  flushes_subnormals,
  slips_rarely,
  reads_past,
  reads_before,
  writes_far_past,
  writes_far_before,
  needs_alignment,
  last_fault = needs_alignment
};

std::string setting(const std::string& name, const std::string& otherwise) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&pooltune_get_plugin), &self);
  std::ifstream file(std::string(self.dli_fname) + ".settings");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + "=")) return line.substr(name.size() + 1);
  }
  const char* value = std::getenv(("TEST_PLUGIN_" + name).c_str());
  return value != nullptr ? value : otherwise;
}

void crash_if_in(const std::string& stage) {
  if (setting("CRASH_IN", "") == stage) (void)std::raise(SIGABRT);
}

struct State {
  pooltune::WindowProblem problem;
  i64 fault;
  std::chrono::microseconds delay;
  i64 calls = 0;
  float first_input = 0;
  std::vector<float> answer;
};

int takes(const pooltune_problem* problem, const int64_t* /*values*/) {
  crash_if_in("takes");
  return setting("TAKES", "1") == "1" && problem->op == POOLTUNE_MAX_POOL &&
                 problem->dtype == POOLTUNE_F32 && problem->indices == POOLTUNE_NO_INDICES
             ? 1
             : 0;
}

void* prepare(const pooltune_problem* problem, const int64_t* values, int32_t /*threads*/) {
  crash_if_in("prepare");
  std::puts("a plugin's chatter");
  (void)std::fflush(stdout);
  auto* state = new State{{.layout = static_cast<pooltune::Layout>(problem->layout),
                           .batch = problem->batch,
                           .channels = problem->channels,
                           .rank = problem->rank},
                          setting("FAULTS", "0").empty() ? i64{none} : values[0],
                          std::chrono::microseconds(std::stoi(setting("DELAY_US", "0")))};
  if (setting("QUICK", "") == std::to_string(state->fault)) state->delay = {};
  for (int i = 0; i < 3; ++i) {
    const pooltune_axis& a = problem->axes[i];
    state->problem.axes[i] = {a.in,           a.out,       a.kernel,        a.stride,
                              a.dilation,     a.pad_begin, a.counted_begin, a.counted_end,
                              a.adaptive != 0};
  }
  return state;
}

void misuse_memory(i64 fault, std::span<float> input, std::span<float> output) {
  volatile float* in = input.data();
  volatile float* out = output.data();
  if (fault == overruns) out[output.size()] = 0;
  if (fault == writes_far_past) out[output.size() + 100'000] = 0;
  if (fault == writes_far_before) out[-100'000] = 0;
  if (fault == reads_past) out[0] = (in[input.size()], out[0]);
  if (fault == reads_before) out[0] = (in[-1], out[0]);
  if (fault == wipes_input) std::ranges::fill(input, 0);
  if (fault == needs_alignment && reinterpret_cast<std::uintptr_t>(out) % 32 != 0) std::abort();
}

void spoil_results(const State& state, std::span<float> output) {
  if (state.fault == one_ulp_off || (state.fault == slips_rarely && state.calls % 200 == 150))
    output.back() = std::nextafter(output.back(), 9.0F);
  for (float& value : output) {
    if (state.fault == drops_nan && std::isnan(value)) value = 0;
    if (state.fault == zero_start && value <= -1) value = 0;
    if (state.fault == finite_start && value < -3e38F) value = -3e38F;
    if (state.fault == flushes_subnormals && std::fpclassify(value) == FP_SUBNORMAL) value = 0;
  }
}

int run(void* opaque, const pooltune_buffers* buffers, void* /*stream*/) {
  State& state = *static_cast<State*>(opaque);
  if (state.fault == skips_work || (++state.calls > 20 && state.fault == stops_working)) return 0;
  if (state.fault == crashes) (void)std::raise(SIGABRT);
  if (state.fault == hangs) std::this_thread::sleep_for(std::chrono::hours(1));
  if (state.fault == exits) std::_Exit(0);
  if (state.fault == reports_error) return 7;
  const pooltune::Operands operands = pooltune::operands_of(state.problem);
  const std::span input(static_cast<float*>(const_cast<void*>(buffers->input)),
                        operands[Role::input].elements());
  const std::span output(static_cast<float*>(buffers->output), operands[Role::output].elements());
  if (state.fault == repeats_answer && !state.answer.empty() && input[0] == state.first_input) {
    std::ranges::copy(state.answer, output.begin());
    return 0;
  }
  pooltune::reference::run(state.problem,
                           {{Role::input, input.data()}, {Role::output, output.data()}});
  state.first_input = input[0];
  state.answer.assign(output.begin(), output.end());
  misuse_memory(state.fault, input, output);
  spoil_results(state, output);
  // The sly faults are the quick ones, so that they would win.
  if (state.fault == none || state.fault > last_fault) std::this_thread::sleep_for(state.delay);
  return 0;
}

}  // namespace

const pooltune_plugin* pooltune_get_plugin() {
  crash_if_in("load");
  static std::vector<int64_t> faults;
  std::istringstream list(setting("FAULTS", "0"));
  for (std::string fault; std::getline(list, fault, ',');) faults.push_back(std::stoi(fault));
  static const std::string name = setting("PARAMETER", "fault");
  static const pooltune_parameter parameter{name.c_str(), faults.data(),
                                            static_cast<int32_t>(faults.size())};
  static const pooltune_plugin plugin{
      std::stoi(setting("VERSION", std::to_string(POOLTUNE_PLUGIN_VERSION))),
      POOLTUNE_CPU,
      static_cast<uint32_t>(std::stoi(setting("FLAGS", "0"))),
      "tester",
      &parameter,
      faults.empty() ? 0 : 1,
      takes,
      prepare,
      run,
      [](void* state) { delete static_cast<State*>(state); }};
  return &plugin;
}
