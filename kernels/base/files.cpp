#include "kernels/base/files.h"

#include <unistd.h>

#include <fcntl.h>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>

#include "kernels/base/deferred_signals.h"
#include "kernels/base/error.h"

namespace pooltune {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(FILE* file) const { (void)std::fclose(file); }
};
using File = std::unique_ptr<FILE, Close>;

StorageError write_error(const std::string& path, int error) {
  return StorageError("cannot write {}: {}; {}", path, std::strerror(error),
                      error == ENOSPC || error == EDQUOT || error == EFBIG
                          ? "free some space, or choose another disk"
                          : "choose a file in a folder that exists and that you may write to");
}

// A device or a pipe is written to, not replaced.
bool is_special(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

fs::path resolved(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : target;
}

bool write_parts(FILE* file, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), part.size(), 1, file) != 1) return false;
  }
  return std::fflush(file) == 0;
}

// Gives `draft` the contents. Where the file system can, it has no name until it is whole, so that
// not even a killed process leaves it behind.
bool write_draft(const fs::path& draft, std::initializer_list<std::string_view> parts) {
  const int unnamed = open(draft.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  const File file(unnamed >= 0 ? fdopen(unnamed, "wb") : std::fopen(draft.c_str(), "wbe"));
  if (!file || !write_parts(file.get(), parts) || fsync(fileno(file.get())) != 0) return false;
  return unnamed < 0 || linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", unnamed).c_str(), AT_FDCWD,
                               draft.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

std::string read_file(const std::string& path, i64 max_bytes) {
  const File owned(path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"));
  FILE* file = path == "-" ? stdin : owned.get();
  std::string text;
  while (file != nullptr && std::ferror(file) == 0 && std::feof(file) == 0) {
    const size_t size = text.size();
    text.resize(size + (1 << 16));
    text.resize(size + std::fread(&text[size], 1, 1 << 16, file));
    if (std::ssize(text) > max_bytes) {
      throw InputError("{}: it is larger than the limit of {} MiB", path, max_bytes >> 20);
    }
  }
  if (file == nullptr || std::ferror(file) != 0)
    throw InputError("cannot read {}: {}", path, std::strerror(errno));
  return text;
}

void write_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  if (is_special(path)) {
    const File file(std::fopen(path.c_str(), "wbe"));
    if (!file || !write_parts(file.get(), parts)) throw write_error(path, errno);
    return;
  }
  check_writable(path);
  const fs::path target = resolved(path);
  const fs::path draft =
      target.parent_path() / fmt::format(".pooltune-{:x}.tmp", std::random_device()());
  const DeferredSignals deferred;
  std::error_code ignored;
  if (write_draft(draft, parts)) {
    if (fs::exists(target, ignored))
      fs::permissions(draft, fs::status(target).permissions(), ignored);
    if (std::rename(draft.c_str(), target.c_str()) == 0) return;
  }
  const int error = errno;
  fs::remove(draft, ignored);
  throw write_error(path, error);
}

void check_writable(const std::string& path) {
  if (is_special(path)) return;
  const fs::path target = resolved(path);
  std::error_code ignored;
  if (fs::is_directory(target, ignored)) throw write_error(path, EISDIR);
  if (access(target.parent_path().c_str(), W_OK) != 0 ||
      (fs::exists(target, ignored) && access(target.c_str(), W_OK) != 0)) {
    throw write_error(path, errno);
  }
}

bool is_same_file(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() && !is_special(a) && resolved(a) == resolved(b);
}

}  // namespace pooltune
