#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/schedule/lookup.h"
#include "tuner/results/record.h"

namespace pooltune {

// How a command ends. Where several apply, the later outranks the earlier.
enum class Ending { done, no_answer, finding };

int exit_code_of(Ending ending);

// From worst to best.
enum class Verdict {
  wrong,
  slower,
  inconclusive,
  skipped,  // there was nothing to compare, or nothing to compare it with
  fixed,    // it is right, and the old side is not
  faster,
  ok,
};

std::string_view name_of(Verdict verdict);
inline bool is_finding(Verdict verdict) { return verdict <= Verdict::slower; }

// The other side of `check`, or of `db diff`.
struct Comparison {
  std::string old_schedule;
  double old_us = 0;
  double ratio = 0;  // new ÷ old
  i64 pairs = 0;
};

// What a GPU's compiler made of a schedule.
struct Compiled {
  Schedule schedule;
  i64 registers = 0;
  i64 shared_bytes = 0;
  i64 spilled_bytes = 0;
  i64 local_bytes = 0;
};

// Which command's results they are. That decides their columns and their JSON fields.
enum class ResultKind { tune, bench, verify, check, run, compile, records, details, diff };

// What came of one problem on one device: a line of a table, or a row of JSON.
struct Result {
  Result() = default;
  explicit Result(Subject about) : subject(std::move(about)) {}
  explicit Result(Record record);

  void add_note(const std::string& more);
  // The error, the reason, the notes and any doubt about the times.
  std::string remarks() const;

  Subject subject;
  Ending ending = Ending::done;
  bool is_untaken = false;  // by the plugin
  std::string schedule;     // empty if nothing ran
  Source source = Source::untuned;
  std::optional<Times> times;
  std::string note;
  std::string error;

  // Of a record.
  std::optional<SearchFacts> search;
  Environment environment;
  std::vector<Trial> trials;

  // tune: what this run spent. With --dry-run: each family's parameters and their values.
  i64 trials_run = 0;
  double tuning_s = 0;
  std::vector<std::pair<std::string, std::vector<Parameter>>> space;

  // tune, verify and check
  std::vector<Schedule> schedules;  // all of the space, or all that were verified
  std::vector<Trial> rejected;
  std::string reason;
  Verdict verdict = Verdict::skipped;
  Comparison comparison;

  std::string change;                // db diff: "added", "removed", "changed" or "retimed"
  std::vector<Compiled> candidates;  // compile
};

using Results = std::vector<Result>;

}  // namespace pooltune
