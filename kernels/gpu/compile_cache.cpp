#include "kernels/gpu/compile_cache.h"

#include <omp.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "kernels/base/digest.h"
#include "kernels/base/files.h"
#include "kernels/gpu/child_process.h"

namespace pooltune::gpu {
namespace {

namespace fs = std::filesystem;

// Each compiler takes a few hundred MiB.
constexpr size_t kMaxChildren = 16;

constexpr const char* kExtension = ".gpu";

// A file is the digest of the rest, a line of resources, and the code.
std::string encode(const Binary& binary) {
  const Resources& used = binary.resources;
  const std::string body = fmt::format("{} {} {}\n{}", used.registers, used.spilled_bytes,
                                       used.local_bytes, binary.code);
  return digest_of(body) + "\n" + body;
}

std::optional<Binary> decode(std::istream& file) {
  std::string digest;
  std::getline(file, digest);
  std::stringstream body;
  body << file.rdbuf();
  if (digest_of(body.view()) != digest) return std::nullopt;
  Binary binary{.code = std::string(body.view().substr(body.view().find('\n') + 1))};
  body >> binary.resources.registers >> binary.resources.spilled_bytes >>
      binary.resources.local_bytes;
  return binary;
}

// Makes the directory if need be.
bool is_writable(const fs::path& directory) {
  std::error_code error;
  if (fs::create_directories(directory, error))
    fs::permissions(directory, fs::perms::owner_all, error);
  return fs::is_directory(directory, error) && access(directory.c_str(), W_OK) == 0;
}

// The cache is only a help, so a disk that refuses is no error.
bool try_to_save(const fs::path& path, const Binary& binary) {
  try {
    write_file(path, {encode(binary)});
    return true;
  } catch (const StorageError&) {
    return false;
  }
}

// Other processes may remove files meanwhile, and the directory may hold files that are not ours.
void prune(const fs::path& directory, i64 most_bytes) {
  const size_t name_size = (digest_of("") + kExtension).size();
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  std::error_code error;
  for (fs::directory_iterator file(directory, error); file != fs::directory_iterator();
       file.increment(error)) {
    if (file->path().extension() == kExtension &&
        file->path().filename().native().size() == name_size)
      newest_first.emplace(file->last_write_time(error), file->path());
  }
  for (const auto& [time, path] : newest_first) {
    const auto bytes = static_cast<i64>(fs::file_size(path, error));
    if (!error && (most_bytes -= bytes) < 0) fs::remove(path, error);
  }
}

fs::path path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

fs::path default_cache_directory() {
  if (fs::path own = path_in("POOLTUNE_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path caches = path_in("XDG_CACHE_HOME"); !caches.empty())
    return caches / "pooltune";
  const fs::path home = path_in("HOME");
  return home.empty() ? home : home / ".cache" / "pooltune";
}

CompileCache::CompileCache(std::unique_ptr<Compiler> compiler, std::string arch, fs::path directory)
    : compiler_(std::move(compiler)), arch_(std::move(arch)), directory_(std::move(directory)) {}

std::optional<Binary> CompileCache::recall(const std::string& key) const {
  if (const auto found = unsaved_.find(key); found != unsaved_.end()) return found->second;
  if (directory_.empty()) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(directory_ / key, fs::file_time_type::clock::now(), ignored);
  std::ifstream file(directory_ / key, std::ios::binary);
  return decode(file);
}

void CompileCache::make_room_for(size_t files) {
  constexpr i64 kFilesBetweenPrunings = 256;
  files_until_pruning_ -= static_cast<i64>(files);
  if (files_until_pruning_ >= 0) return;
  files_until_pruning_ = kFilesBetweenPrunings;
  prune(directory_, kMostBytes);
}

std::string CompileCache::key_of(const std::string& source) const {
  return digest_of(fmt::format("{}\n{}\n{}", compiler_->identity(), arch_, source)) + kExtension;
}

Binary CompileCache::compile(const std::string& source) {
  const std::scoped_lock lock(mutex_);
  const std::string key = key_of(source);
  if (std::optional<Binary> known = recall(key)) return std::move(*known);
  Binary binary = compiler_->compile(source, arch_);
  make_room_for(1);
  if (!is_writable(directory_) || !try_to_save(directory_ / key, binary)) unsaved_[key] = binary;
  return binary;
}

// In processes, not threads: hipRTC 5 crashes if two threads call it at once.
void CompileCache::precompile(std::span<const std::string> sources) {
  const std::scoped_lock lock(mutex_);
  std::vector<const std::string*> missing;
  for (const std::string& source : sources) {
    if (!recall(key_of(source))) missing.push_back(&source);
  }
  if (missing.size() < 2 || !is_writable(directory_)) return;
  make_room_for(missing.size());
  const int children =
      std::min(omp_get_num_procs(), static_cast<int>(std::min(missing.size(), kMaxChildren)));
  run_in_children(children, [&](int child) {
    for (size_t i = child; i < missing.size(); i += children) {
      try {
        const Binary binary = compiler_->compile(*missing[i], arch_);
        try_to_save(directory_ / key_of(*missing[i]), binary);
      } catch (const MachineError&) {
        continue;
      }
    }
  });
}

}  // namespace pooltune::gpu
