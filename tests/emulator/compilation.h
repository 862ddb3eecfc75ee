#pragma once

#include <span>
#include <string>

#include "tests/emulator/hooks.h"

namespace pooltune::emulator {

// Stands in for a program of NVRTC or hipRTC. Its image is a shared library for the host.
struct Compilation {
  std::string source;
  std::string log;
  std::string image;

  // Throws Refusal if the source is faulty, or no option names an architecture with this prefix.
  void compile(std::span<const char* const> options, std::string_view arch_prefix);
};

// The stand-ins give this as their minor version, so that a cache never serves code of another
// emulator. Their major version is 0.
int compiler_fingerprint();

// A loaded image.
class Module {
 public:
  // A kernel, whose parameters device/launch.cuh lists.
  using Entry = const void*;

  explicit Module(const void* image);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  Entry entry(const char* name) const;
  // From the source's launch bounds.
  int block() const { return block_; }
  void set_shared_memory(void* memory) const;

 private:
  int file_ = -1;
  void* library_ = nullptr;
  int block_ = 0;
};

}  // namespace pooltune::emulator
