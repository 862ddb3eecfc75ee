#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "kernels/gpu/binding.h"

namespace pooltune::gpu {

// $POOLTUNE_CACHE_DIR, else pooltune/ in the user's cache directory; empty if there is none.
std::filesystem::path default_cache_directory();

// A compiler for one architecture that compiles each source once. Several threads and processes
// may share the directory. One that cannot be written costs only time, and so does a damaged file.
class CompileCache {
 public:
  // Past this, the files that were used longest ago are removed.
  static constexpr i64 kMostBytes = 512 << 20;

  CompileCache(std::unique_ptr<Compiler> compiler, std::string arch,
               std::filesystem::path directory = default_cache_directory());

  const Compiler& compiler() const { return *compiler_; }

  Binary compile(const std::string& source);
  // Compiles side by side. Errors are left for `compile` to meet again and report.
  void precompile(std::span<const std::string> sources);

 private:
  std::string key_of(const std::string& source) const;
  std::optional<Binary> recall(const std::string& key) const;
  void make_room_for(size_t files);

  std::unique_ptr<Compiler> compiler_;
  std::string arch_;
  std::filesystem::path directory_;
  std::mutex mutex_;
  i64 files_until_pruning_ = 0;
  std::map<std::string, Binary> unsaved_;  // what the directory did not take
};

}  // namespace pooltune::gpu
