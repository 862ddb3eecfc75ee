#include "tuner/results/result.h"

#include <fmt/format.h>

namespace pooltune {

int exit_code_of(Ending ending) {
  return ending == Ending::done ? 0 : (ending == Ending::finding ? 1 : 3);
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames{"wrong",  "slower", "inconclusive", "skipped", "fixed",
                              "faster", "ok"};
  return kNames[static_cast<size_t>(verdict)];
}

Result::Result(Record record)
    : subject(std::move(record.subject)),
      schedule(std::move(record.schedule)),
      source(Source::tuned),
      times(std::move(record.times)),
      search(std::move(record.search)),
      environment(std::move(record.environment)),
      trials(std::move(record.trials)) {}

void Result::add_note(const std::string& more) { note += (note.empty() ? "" : "; ") + more; }

std::string Result::remarks() const {
  std::vector<std::string_view> parts{error, reason, note,
                                      explain(times ? times->doubt : Doubt::none)};
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace pooltune
