#pragma once

#include <functional>

#include "tuner/config/config.h"

namespace pooltune {

struct LoadOptions {
  bool offsets_optional = false;  // the caller will supply those of a sequence_pool
  bool imports = false;           // the files are no configs, but of any format that `import` takes
  std::vector<std::string> shapes;  // the --shape flags
};

// The problems of all `files`, configs or ONNX models, in order. Layers that a model has and we
// cannot express are listed on standard error. Throws InputError, also if there are none.
std::vector<NamedProblem> load_problems(const std::vector<std::string>& files,
                                        const LoadOptions& options = {});

// Throws InputError if nothing is left.
void keep_matching(std::vector<NamedProblem>& problems, const std::string& pattern);

// Keeps share I of N, given as "I/N". Shares differ by at most one distinct problem, are about
// equally costly, and depend only on the set of problems.
void keep_shard(std::vector<NamedProblem>& problems, const std::string& shard);

// In proportion to the time it takes to tune or time a problem, roughly.
double effort_of(const Problem& problem);

}  // namespace pooltune
