#include "tuner/report/google_benchmark.h"

#include <benchmark/benchmark.h>

#include <sstream>

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/io/files.h"
#include "tuner/report/result_tables.h"
#include "tuner/report/table.h"

namespace pooltune {
namespace {

using benchmark::BenchmarkReporter;

// Passes results on to several reporters. The kernels ran in another process, so this one's CPU
// time would mean nothing, and the measured time stands in for it.
class Relay : public BenchmarkReporter {
 public:
  std::vector<BenchmarkReporter*> reporters;

  bool ReportContext(const Context& context) override {
    for (BenchmarkReporter* reporter : reporters) reporter->ReportContext(context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& report) override {
    std::vector<Run> runs = report;
    for (Run& run : runs) run.cpu_accumulated_time = run.real_accumulated_time;
    for (BenchmarkReporter* reporter : reporters) reporter->ReportRuns(runs);
  }

  void Finalize() override {
    for (BenchmarkReporter* reporter : reporters) reporter->Finalize();
  }
};

std::unique_ptr<BenchmarkReporter> file_reporter(const std::string& format) {
  if (format == "json") return std::make_unique<benchmark::JSONReporter>();
  if (format == "console")
    return std::make_unique<benchmark::ConsoleReporter>(benchmark::ConsoleReporter::OO_None);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (format == "csv") return std::make_unique<benchmark::CSVReporter>();
#pragma GCC diagnostic pop
  throw InputError("a --benchmark format is \"{}\"; it must be json, console or csv", format);
}

void report(benchmark::State& state, const Json& row) {
  if (row.contains("error")) return state.SkipWithError(row["error"].get<std::string>().c_str());
  while (state.KeepRunning()) state.SetIterationTime(row["time_us"].get<double>() * 1e-6);
  if (row["schedule"].is_string()) state.SetLabel(row["schedule"].get<std::string>());
  state.counters["floor_us"] = row["floor_us"].get<double>();
  for (const auto& [name, time] : row["baselines"].items())
    state.counters[name + "_us"] = time.get<double>();
}

}  // namespace

GoogleBenchmark::GoogleBenchmark(std::vector<std::string> flags) : flags_{"pooltune"} {
  for (std::string& flag : flags) {
    const std::string name = flag.substr(0, flag.find('='));
    const std::string value = flag.substr(std::min(name.size() + 1, flag.size()));
    // The file is ours to write, so that it is written whole or not at all.
    if (name == "--benchmark_out") {
      out_path_ = value;
    } else if (name == "--benchmark_out_format") {
      out_format_ = value;
    } else if (name == "--benchmark_min_time") {
      char* unit = nullptr;
      min_seconds_ = std::strtod(value.c_str(), &unit);
      if (!(min_seconds_ > 0 && min_seconds_ < 1e6) ||
          (*unit != 0 && unit != std::string_view("s"))) {
        throw InputError("{} must be a number of seconds above 0", flag);
      }
    } else {
      if (name == "--benchmark_format") file_reporter(value);
      wants_standard_output_ |= name == "--benchmark_format" || name == "--benchmark_list_tests";
      flags_.push_back(std::move(flag));
    }
  }
  file_reporter(out_format_);
  std::vector<char*> arguments(flags_.size());
  for (size_t i = 0; i < flags_.size(); ++i) arguments[i] = flags_[i].data();
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (count > 1)
    throw InputError("{} is not one of Google Benchmark's flags, which are written --flag=value",
                     arguments[1]);
}

void GoogleBenchmark::run(const Json& rows,
                          const std::function<const Json&(size_t)>& measure) const {
  for (size_t i = 0; i < rows.size(); ++i) {
    const Json& row = rows[i];
    const std::string name = printable(
        fmt::format("{}/{}/{}/{}/{}", row["name"].get<std::string>(), short_shape(row),
                    row["layout"].is_null() ? "sequences" : row["layout"].get<std::string>(),
                    row["dtype"].get<std::string>(), row["backend"].get<std::string>()));
    benchmark::RegisterBenchmark(
        name.c_str(), [i, &measure](benchmark::State& state) { report(state, measure(i)); })
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMicrosecond);
  }
  Relay relay;
  if (wants_standard_output_) relay.reporters.push_back(benchmark::CreateDefaultDisplayReporter());
  std::ostringstream file_text;
  const std::unique_ptr<BenchmarkReporter> file = file_reporter(out_format_);
  file->SetOutputStream(&file_text);
  file->SetErrorStream(&file_text);
  if (!out_path_.empty()) relay.reporters.push_back(file.get());
  if (benchmark::RunSpecifiedBenchmarks(&relay) == 0 && !rows.empty())
    throw InputError("--benchmark_filter matches no problem");
  if (!out_path_.empty()) write_file(out_path_, {file_text.str()});
}

}  // namespace pooltune
