#include "kernels/gpu/compile_cache.h"

#include <gtest/gtest.h>

#include <fstream>

namespace pooltune::gpu {
namespace {

namespace fs = std::filesystem;

class CountingCompiler final : public Compiler {
 public:
  CountingCompiler(int& runs, std::string identity) : runs_(runs), identity_(std::move(identity)) {}

  std::string identity() const override { return identity_; }

  Binary compile(const std::string& source, const std::string& arch) const override {
    ++runs_;
    if (source.empty()) throw MachineError("no source");
    return {std::string("\0\n", 2) + arch + source,
            {.registers = 40, .spilled_bytes = 8, .local_bytes = 16}};
  }

 private:
  int& runs_;
  std::string identity_;
};

class CompileCacheTest : public ::testing::Test {
 protected:
  void TearDown() override { fs::remove_all(directory); }

  CompileCache open(const char* arch = "sm_90", const char* identity = "1.0") {
    return {std::make_unique<CountingCompiler>(runs, identity), arch, directory};
  }

  fs::path directory =
      fs::path(::testing::TempDir()) / ("pooltune-cache-" + std::to_string(getpid()));
  int runs = 0;
};

TEST_F(CompileCacheTest, ServesAnotherProcessFromDisk) {
  const Binary first = open().compile("a");
  const Binary second = open().compile("a");
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(second.code, first.code);
  EXPECT_EQ(second.resources.registers, 40);
  EXPECT_EQ(second.resources.spilled_bytes, 8);
  EXPECT_EQ(second.resources.local_bytes, 16);
  EXPECT_EQ(fs::status(directory).permissions(), fs::perms::owner_all);
}

TEST_F(CompileCacheTest, TellsSourcesArchitecturesAndCompilersApart) {
  open().compile("a");
  open().compile("b");
  open("sm_80").compile("a");
  open("sm_90", "2.0").compile("a");
  EXPECT_EQ(runs, 4);
}

TEST_F(CompileCacheTest, RemovesWhatWasUsedLongestAgoOnceItIsFull) {
  open().compile("a");
  const fs::path stale = *fs::directory_iterator(directory);
  open().compile("b");
  const fs::path foreign = directory / "notes.gpu";
  fs::copy_file(stale, foreign);
  for (const fs::path& path : {stale, foreign}) {
    fs::resize_file(path, CompileCache::kMostBytes);
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  }
  open().compile("c");
  open().compile("b");
  EXPECT_EQ(runs, 3);
  EXPECT_FALSE(fs::exists(stale));
  EXPECT_TRUE(fs::exists(foreign));
}

TEST_F(CompileCacheTest, ReplacesADamagedFile) {
  const Binary first = open().compile("a");
  const fs::path file = *fs::directory_iterator(directory);
  for (const std::uintmax_t size : {fs::file_size(file) - 1, std::uintmax_t{0}}) {
    fs::resize_file(file, size);
    EXPECT_EQ(open().compile("a").code, first.code);
  }
  open().compile("a");
  EXPECT_EQ(runs, 3);
}

TEST_F(CompileCacheTest, WorksWithoutAWritableDirectory) {
  std::ofstream(directory) << "a file is in the way";
  CompileCache cache = open();
  cache.compile("a");
  cache.compile("a");
  EXPECT_EQ(runs, 1);
}

TEST_F(CompileCacheTest, PrecompilingLeavesErrorsForLater) {
  CompileCache cache = open();
  cache.precompile(std::vector<std::string>{"a", "", "b"});
  cache.compile("a");
  cache.compile("b");
  EXPECT_EQ(runs, 0) << "both were compiled in other processes";
  EXPECT_THROW(cache.compile(""), MachineError);
}

}  // namespace
}  // namespace pooltune::gpu
