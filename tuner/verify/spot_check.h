#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/verify/expectation.h"

namespace pooltune {

// Checks the calls that are timed, without the cost of the whole reference. Before each batch of
// calls it edits one spot of the random input, and poisons an output that the edit changes; after
// the batch that output must be the reference's. So a kernel that has stopped working, or repeats
// an earlier answer, fails while it is being timed.
class SpotCheck {
 public:
  // `inputs` holds the random data in host memory, and does so again afterwards.
  SpotCheck(Backend& backend, const Problem& problem, const Buffers& inputs);

  // `device` holds the random data. With `is_thorough`, stretches all over the output are checked.
  void before(const Buffers& device, bool is_thorough);
  // Gives what the calls since then got wrong, or nothing. The data is as it was again.
  std::optional<std::string> after(const Buffers& device, bool with_indices);

 private:
  struct Edit {
    i64 offset = 0;  // in bytes
    std::vector<std::byte> original;
    std::vector<std::byte> edited;
  };
  struct Spot {
    Edit edit;
    Expectation expectation;
  };

  static Edit edit_that_changes(const Problem& problem, const Buffers& inputs, i64 output,
                                int number);
  void write(const Buffers& device, const std::vector<std::byte>& bytes);

  Backend& backend_;
  std::vector<Spot> spots_;  // the thorough one first
  const Spot* current_ = nullptr;
  i64 batches_ = 0;
};

}  // namespace pooltune
