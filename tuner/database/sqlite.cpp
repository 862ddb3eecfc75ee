#include "tuner/database/sqlite.h"

#include <sqlite3.h>

#include <cstring>
#include <filesystem>

#include "kernels/base/deferred_signals.h"
#include "kernels/base/error.h"
#include "kernels/base/overloaded.h"

namespace pooltune::sqlite {
namespace {

constexpr int kBusyTimeoutMs = 120'000;

}  // namespace

i64 Row::integer() { return sqlite3_column_int64(statement_, column_++); }

double Row::real() { return sqlite3_column_double(statement_, column_++); }

std::string Row::text() {
  const auto* start = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column_));
  return {start, start + sqlite3_column_bytes(statement_, column_++)};
}

Connection::Connection(std::string path, bool writable)
    : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  // An absolute path cannot be taken for a URI or for ":memory:".
  const int status =
      sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &handle,
                      SQLITE_OPEN_READWRITE | (writable ? SQLITE_OPEN_CREATE : 0), nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK) fail();
  sqlite3_busy_timeout(handle, kBusyTimeoutMs);
  if (!writable) run("PRAGMA query_only = ON");
}

void Connection::fail() const {
  const std::string_view reason = sqlite3_errmsg(handle_.get());
  switch (sqlite3_errcode(handle_.get()) & 0xff) {
    case SQLITE_NOTADB:
      throw InputError(
          "{} is not a pooltune database, and was left as it is; choose another file with --db",
          path_);
    case SQLITE_CORRUPT:
    case SQLITE_ERROR:
      throw InputError(
          "the database {} is truncated or damaged ({}), and was left as it is; restore it from a "
          "copy, or move it away to start anew",
          path_, reason);
    case SQLITE_BUSY:
      throw StorageError("the database {} stayed locked for {} s; stop the process that holds it",
                         path_, kBusyTimeoutMs / 1000);
    case SQLITE_FULL:
    case SQLITE_IOERR: {
      const int error = sqlite3_system_errno(handle_.get());
      throw StorageError(
          "cannot use the database {}: {}{}{}; free some disk space, or choose another file with "
          "--db",
          path_, reason, error != 0 ? ": " : "", error != 0 ? std::strerror(error) : "");
    }
    default:
      throw StorageError(
          "cannot use the database {}: {}; the file and its folder must exist and be writable, or "
          "choose another file with --db",
          path_, reason);
  }
}

i64 Connection::run(const std::string& sql, const std::vector<Parameter>& parameters,
                    const std::function<void(Row)>& on_row) {
  sqlite3_stmt* raw = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &raw, nullptr) != SQLITE_OK) fail();
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(raw, sqlite3_finalize);
  int place = 0;
  for (const Parameter& parameter : parameters) {
    ++place;
    const int status =
        std::visit(Overloaded{[&](i64 value) { return sqlite3_bind_int64(raw, place, value); },
                              [&](double value) { return sqlite3_bind_double(raw, place, value); },
                              [&](std::string_view value) {
                                return sqlite3_bind_text64(raw, place, value.data(), value.size(),
                                                           nullptr, SQLITE_UTF8);
                              }},
                   parameter);
    if (status != SQLITE_OK) fail();
  }
  for (int status = sqlite3_step(raw); status != SQLITE_DONE; status = sqlite3_step(raw)) {
    if (status != SQLITE_ROW) fail();
    if (on_row) on_row(Row(raw));
  }
  return sqlite3_changes(handle_.get());
}

i64 Connection::integer(const std::string& sql) {
  i64 value = 0;
  run(sql, {}, [&](Row row) { value = row.integer(); });
  return value;
}

void Connection::transaction(const std::function<void()>& work, bool commit) {
  run("BEGIN IMMEDIATE");
  // A journal left by Ctrl-C would be harmless, but a reader without write access cannot undo it.
  const DeferredSignals deferred;
  try {
    work();
    run(commit ? "COMMIT" : "ROLLBACK");
  } catch (...) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace pooltune::sqlite
