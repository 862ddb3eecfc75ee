#pragma once

#include "tuner/database/shelf.h"
#include "tuner/jobs/campaign.h"
#include "tuner/search/search.h"

namespace pooltune {

struct TuneOptions {
  SearchOptions search;
  bool retune = false;
  bool dry_run = false;
};

class TuneJob : public Job {
 public:
  TuneJob(Shelf& shelf, TuneOptions options) : shelf_(shelf), options_(options) {}

  // A plugin without parameters is a baseline: there is nothing of it to tune.
  bool is_about_plugin(const Device& device) const override {
    return device.plugin() && !device.plugin()->is_baseline;
  }
  void validate(const Task& task) override;
  Result run(const Task& task, const Catalog& catalog) override;

  bool needs_lock() const override { return !options_.dry_run; }

 private:
  bool covers(const Record& stored, const Record& wanted, const Field& field,
              const Task& task) const;

  bool is_quiet();
  void note_names(const Task& task, const Record& current);

  Shelf& shelf_;
  TuneOptions options_;
  // What this run has searched, which even --retune does not search twice.
  std::set<std::pair<Scope, std::string>> searched_;
  std::optional<bool> is_quiet_;
  Stopwatch since_listening_;
};

}  // namespace pooltune
