#include "tuner/results/record.h"

#include <fmt/chrono.h>
#include <chrono>

#include "kernels/problem/distance.h"
#include "tuner/config/problem_json.h"

namespace pooltune {

std::string_view name_of(Doubt doubt) {
  constexpr std::array kNames{"", "busy", "below_floor"};
  return kNames[static_cast<size_t>(doubt)];
}

std::string_view explain(Doubt doubt) {
  constexpr std::array kWords{
      "", "timed while other processes were busy, so it may be too long",
      "the time is far below the floor, so the kernel cannot have read its input"};
  return kWords[static_cast<size_t>(doubt)];
}

// The floor is measured too, and on tiny problems it is mostly its own set-up.
bool is_far_below_floor(double time_us, double floor_us) {
  return floor_us > 1 && 3 * time_us < floor_us;
}

void set_problem(Record& record, const Problem& problem) {
  record.key = key_of(problem);
  record.kinship = kinship_of(problem);
  record.subject.problem = ProblemText(problem);
}

std::string current_time_text(double seconds_later) {
  const auto now = std::chrono::system_clock::now();
  const i64 microseconds = std::max<i64>(
      std::chrono::duration_cast<std::chrono::microseconds>(now.time_since_epoch()).count() +
          static_cast<i64>(std::max(seconds_later, -1e12) * 1e6),
      0);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}Z",
                     fmt::gmtime(static_cast<std::time_t>(microseconds / 1'000'000)),
                     microseconds % 1'000'000);
}

}  // namespace pooltune
