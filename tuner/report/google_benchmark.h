#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tuner/results/result.h"

namespace pooltune {

// Google Benchmark's flags and reports for `bench`. It selects and repeats the problems; our own
// sampler times them.
class GoogleBenchmark {
 public:
  // Throws InputError for a flag that it does not know.
  explicit GoogleBenchmark(std::vector<std::string> flags);

  // --benchmark_min_time, or 0.
  double min_seconds() const { return min_seconds_; }
  const std::string& out_path() const { return out_path_; }
  // Whether its own report takes the place of our table on standard output.
  bool wants_standard_output() const { return wants_standard_output_; }

  // `measure(i)` measures the problem of subjects[i] afresh.
  void run(const std::vector<Subject>& subjects,
           const std::function<const Result&(size_t)>& measure) const;

 private:
  std::vector<std::string> flags_;  // Google Benchmark keeps pointers into them
  std::function<bool(const std::string&)> is_selected_;
  double min_seconds_ = 0;
  std::string out_path_;
  std::string out_format_ = "json";
  bool wants_standard_output_ = false;
};

}  // namespace pooltune
