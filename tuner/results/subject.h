#pragma once

#include <set>
#include <string>

#include "kernels/problem/problem.h"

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

// A problem as results show it. It is made from the config alone, so that a record opens even if
// this build does not know its operator.
struct ProblemText {
  ProblemText() = default;
  explicit ProblemText(const Problem& problem);
  // Throws InputError if it is no JSON object with an operator.
  explicit ProblemText(std::string json);

  // Throws InputError if this build does not know it.
  Problem read() const;

  std::string config;
  std::string op;
  std::string dtype;
  std::string shape;         // "1x64x112x112"; for sequences, the width
  std::string layout;        // "channels_first" or "channels_last"; empty for sequences
  std::string short_layout;  // "nchw", "nwc"; empty for sequences
};

// What a result is about.
struct Subject {
  std::string name;
  ProblemText problem;
  Scope scope;
  i64 count = 0;                  // how often a model has this layer; 0 if that is not known
  std::set<std::string> aliases;  // the problem's other names

  // "stem nhwc f32 on cpu"
  std::string label() const;
};

}  // namespace pooltune
