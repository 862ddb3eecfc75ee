#pragma once

#include <array>
#include <string_view>

#include "kernels/problem/problem.h"

namespace pooltune {

// Test inputs. Each is the same on every run and machine.
enum class Dataset {
  random,  // finite and of one scale; also what kernels are timed on
  ties,    // a few values, none above zero
  scaled,  // many orders of magnitude, with infinities
  nans,    // NaNs of both signs, in about one window in four
};

inline constexpr std::array kDatasets{Dataset::random, Dataset::ties, Dataset::scaled,
                                      Dataset::nans};

std::string_view name_of(Dataset dataset);

// Both write a whole tensor to host memory.
void generate_input(const Problem& problem, Dataset dataset, void* input);
void generate_second_input(const Problem& problem, Dataset dataset, void* second);

// About how many inputs one output is made of.
i64 typical_terms(const Problem& problem);

}  // namespace pooltune
