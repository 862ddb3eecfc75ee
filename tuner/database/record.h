#pragma once

#include <compare>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "tuner/search/trial.h"

namespace pooltune {

// What records must share to stand in for each other, apart from the problem.
struct Scope {
  std::string backend;
  std::string device;  // its class
  i64 threads = 0;     // the limit; 0 on a GPU
  std::string cache;   // "hot" or "cold"
  std::string plugin;  // empty for our own kernels

  auto operator<=>(const Scope&) const = default;
};

// One search's result. JSON is kept as text, since most uses never look inside it.
struct Record {
  Scope scope;
  std::string key;  // see key_of
  std::string kinship;
  std::string name;
  std::string config;

  std::string schedule;
  double time_us = 0;
  double spread = 0;
  double floor_us = 0;
  double default_us = 0;  // 0 if the default failed
  i64 bytes = 0;          // that the problem has to move
  std::string baselines = "{}";

  std::string strategy;
  std::string space = "{}";
  double budget = 0;
  bool finished = true;  // false if the budget ended the search
  std::string environment = "{}";
  std::string tuned_at;  // UTC, in a form that sorts as text
  double tuning_s = 0;
  i64 trial_count = 0;
  std::string trials = "[]";  // read only where asked for
};

// Sets the key, kinship and config.
void set_problem(Record& record, const Problem& problem);
std::string current_time_text(double seconds_later = 0);

std::string trials_to_text(const std::vector<Trial>& trials);
std::vector<Trial> trials_from_text(const std::string& text);

// The fields that every command's rows start with.
nlohmann::ordered_json row_of(const std::string& name, const Problem& problem, const Scope& scope);

// Throws InputError.
Scope scope_from_row(const nlohmann::ordered_json& row);

// A row of `db list` and `export`, without the trials, and back. The latter throws InputError.
nlohmann::ordered_json row_of(const Record& record);
Record record_from_row(const nlohmann::ordered_json& row);

}  // namespace pooltune
