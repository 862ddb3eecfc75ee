#pragma once

#include <nlohmann/json_fwd.hpp>

#include "apps/pooltune/flags.h"
#include "tuner/config/config.h"
#include "tuner/measure/device.h"
#include "tuner/report/result_tables.h"
#include "tuner/results/record.h"

namespace pooltune {

class Campaign;

// The flags that every command takes, and what commands do with them.
struct Shared {
  std::vector<std::string> files;
  std::string db;
  std::string backend;
  int device = 0;
  std::string plugin;
  int threads = 0;
  std::string cache;
  std::string simd;
  std::string schedule;
  std::string filter;
  std::vector<std::string> shapes;
  double time_limit = 0;
  bool json = false;
  std::string output;
  // The --benchmark_* arguments, which only `bench` takes.
  std::vector<std::string> benchmark_flags;

  void declare(Flags flags);
  // A command that takes these flags. Its action runs once `output` is known to be safe to write.
  Flags command(Flags parent, const std::string& name, const std::string& help,
                Flags::Action action);
  void declare_files(Flags flags, bool required = true);

  std::string database_path() const;
  DeviceOptions device_options() const;
  // Those of `files` that match the filter.
  std::vector<NamedProblem> problems() const;
  // Drops the records that the filter, backend, threads and cache flags rule out, where given.
  void keep_selected(std::vector<Record>& records) const;

  // Refuses a file to write that is unwritable, or one of the command's inputs.
  void check_output(const std::string& path,
                    const std::vector<std::string>& other_inputs = {}) const;
  bool wants_colour() const;
  // To the output file, or else to standard output.
  void emit(const std::string& text) const;
  // As JSON or as tables.
  void emit_results(ResultKind kind, const nlohmann::ordered_json& context,
                    const Results& results) const;
  // Emits a campaign's results, and gives the exit code. Throws InputError if the plugin took none.
  int conclude(ResultKind kind, Campaign& campaign) const;
};

// The date, and what times on the campaign's devices depend on.
nlohmann::ordered_json context_of(const Campaign& campaign);
// Throws InputError if the plugin took none of the problems.
void expect_some_taken(const Results& results);
// A line on standard error.
void say(const std::string& message);

// Each is in the file of its name.
void add_bench(Flags program, Shared& shared);
void add_check(Flags program, Shared& shared);
void add_compile(Flags program, Shared& shared);
void add_db(Flags program, Shared& shared);
void add_devices(Flags program, Shared& shared);
void add_export(Flags program, Shared& shared);
void add_import(Flags program, Shared& shared);
void add_report(Flags program, Shared& shared);
void add_run(Flags program, Shared& shared);
void add_tune(Flags program, Shared& shared);
void add_verify(Flags program, Shared& shared);

}  // namespace pooltune
