#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "kernels/base/arithmetic.h"

struct sqlite3;
struct sqlite3_stmt;

// A thin layer over SQLite. Every error names the file and the cure: a file that is not a sound
// database is an InputError, and a disk that refuses is a StorageError.
namespace pooltune::sqlite {

using Parameter = std::variant<i64, double, std::string_view>;

// Gives the columns of one result from left to right.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  i64 integer();
  double real();
  std::string text();

 private:
  sqlite3_stmt* statement_;
  int column_ = 0;
};

class Connection {
 public:
  // Without `writable` it creates and changes nothing, though it does roll back what a killed
  // writer left half done, where the file allows that.
  Connection(std::string path, bool writable);

  const std::string& path() const { return path_; }

  // Runs one statement, and gives the number of rows it changed.
  i64 run(const std::string& sql, const std::vector<Parameter>& parameters = {},
          const std::function<void(Row)>& on_row = {});
  i64 integer(const std::string& sql);

  // All of `work` or none. Other writers wait their turn, and Ctrl-C waits for the end.
  void transaction(const std::function<void()>& work, bool commit = true);

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace pooltune::sqlite
