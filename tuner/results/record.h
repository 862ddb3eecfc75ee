#pragma once

#include <map>
#include <string>
#include <vector>

#include "tuner/config/narrowing.h"
#include "tuner/results/subject.h"
#include "tuner/results/trial.h"

namespace pooltune {

// Why times should not be taken at face value.
enum class Doubt { none, busy, below_floor };

// "busy" or "below_floor"; empty for none.
std::string_view name_of(Doubt doubt);
std::string_view explain(Doubt doubt);

// Times that were taken in turn.
struct Times {
  double time_us = 0;
  double spread = 0;
  double floor_us = 0;    // 0 if it could not be measured
  double default_us = 0;  // 0 if the default failed, or was not timed
  i64 bytes = 0;          // that the problem has to move
  std::map<std::string, double> baselines;
  Doubt doubt = Doubt::none;
};

// Whether a call took so much less than moving its bytes does that it can hardly have moved them.
bool is_far_below_floor(double time_us, double floor_us);

// What times depend on, apart from the problem and the schedule: "kernels", "compiler", "driver".
using Environment = std::map<std::string, std::string>;

// What was searched, and how that stands to the problem's other records.
struct SearchFacts {
  std::string strategy;
  Narrowing space;
  double budget = 0;
  bool finished = true;  // false if the budget ended the search
  i64 trial_count = 0;
  double seconds = 0;
  std::string at;  // UTC, in a form that sorts as text; it also names the record
  // The records that it has beaten in turn, or renewed, although they are wider or dated later.
  std::set<std::string> replaces;
  bool has_yielded = false;  // its winner did not beat the current one
};

// One search's result.
struct Record {
  Subject subject;
  std::string key;  // see key_of
  std::string kinship;
  std::string schedule;
  Times times;
  SearchFacts search;
  Environment environment;
  std::vector<Trial> trials;  // read only where asked for
};

// Sets the key, the kinship and the subject's problem.
void set_problem(Record& record, const Problem& problem);

std::string current_time_text(double seconds_later = 0);

}  // namespace pooltune
