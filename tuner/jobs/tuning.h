#pragma once

#include "tuner/database/shelf.h"
#include "tuner/jobs/lineup.h"
#include "tuner/search/search.h"

namespace pooltune {

// One problem's search, from the first trial to the record.
class Tuning {
 public:
  struct Past {
    std::span<const Record> history;  // the current record first
    // A search as wide as the wanted one, from before the kernels or the driver changed.
    const Record* outdated = nullptr;
    bool is_renewed =
        false;  // the user wants a new record even if it says what the current one does
  };

  Tuning(const Task& task, const Catalog& catalog, Field field, Record draft, Shelf& shelf,
         SearchOptions options, Past past);

  // Gives the record that is current afterwards.
  Result run();

 private:
  std::vector<Trial> resumed_trials() const;
  std::optional<Schedule> refresh(const Record& outdated);
  const Contender* measure(const Schedule& winner);
  const Contender* settle_with_incumbent(const Contender* best, const Contender& incumbent);
  std::vector<Trial> report_rejections() const;
  Result store(const Contender& best);
  Result failure() const;

  Stopwatch clock_;
  const Task& task_;
  const Catalog& catalog_;
  Field field_;
  Record record_;
  Shelf& shelf_;
  SearchOptions options_;
  Past past_;
  Lineup lineup_;
  Explorer explorer_;
  size_t resumed_;
  Search search_;
  double default_us_ = 0;
};

}  // namespace pooltune
