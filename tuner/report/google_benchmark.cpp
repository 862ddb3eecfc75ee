#include "tuner/report/google_benchmark.h"

#include <benchmark/benchmark.h>

#include <sstream>

#include "kernels/base/error.h"
#include "kernels/base/files.h"
#include "tuner/base/name_filter.h"
#include "tuner/base/printable.h"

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

void report(benchmark::State& state, const Result& result) {
  if (!result.error.empty()) return state.SkipWithError(result.error.c_str());
  const Times times = result.times.value_or(Times{});
  while (state.KeepRunning()) state.SetIterationTime(times.time_us * 1e-6);
  const std::string label =
      result.schedule +
      (times.doubt == Doubt::none ? "" : fmt::format(" ({})", name_of(times.doubt)));
  if (!label.empty()) state.SetLabel(label);
  state.counters["floor_us"] = times.floor_us;
  for (const auto& [name, time] : times.baselines) state.counters[name + "_us"] = time;
}

// As Google Benchmark reads its filter, but with a matcher that cannot spin.
std::function<bool(const std::string&)> benchmark_filter(const std::string& pattern) {
  if (!pattern.starts_with('-'))
    return name_filter(pattern == "all" ? "" : pattern, "--benchmark_filter");
  return std::not_fn(name_filter(pattern.substr(1), "--benchmark_filter"));
}

}  // namespace

GoogleBenchmark::GoogleBenchmark(std::vector<std::string> flags)
    : flags_{"pooltune"}, is_selected_(name_filter("")) {
  for (std::string& flag : flags) {
    const std::string name = flag.substr(0, flag.find('='));
    const std::string value = flag.substr(std::min(name.size() + 1, flag.size()));
    // The file is ours to write, so that it is written whole or not at all.
    if (name == "--benchmark_out") {
      out_path_ = value;
    } else if (name == "--benchmark_filter") {
      is_selected_ = benchmark_filter(value);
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

void GoogleBenchmark::run(const std::vector<Subject>& subjects,
                          const std::function<const Result&(size_t)>& measure) const {
  bool has_any = false;
  for (size_t i = 0; i < subjects.size(); ++i) {
    const ProblemText& problem = subjects[i].problem;
    const std::string name =
        printable(fmt::format("{}/{}/{}/{}/{}", subjects[i].name, problem.shape,
                              problem.layout.empty() ? "sequences" : problem.layout, problem.dtype,
                              subjects[i].scope.backend));
    if (!is_selected_(name + "/iterations:1/manual_time")) continue;
    has_any = true;
    benchmark::RegisterBenchmark(
        name.c_str(), [i, &measure](benchmark::State& state) { report(state, measure(i)); })
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMicrosecond);
  }
  if (!has_any) throw InputError("--benchmark_filter matches no problem");
  Relay relay;
  if (wants_standard_output_) relay.reporters.push_back(benchmark::CreateDefaultDisplayReporter());
  std::ostringstream file_text;
  const std::unique_ptr<BenchmarkReporter> file = file_reporter(out_format_);
  file->SetOutputStream(&file_text);
  file->SetErrorStream(&file_text);
  if (!out_path_.empty()) relay.reporters.push_back(file.get());
  benchmark::RunSpecifiedBenchmarks(&relay);
  if (!out_path_.empty()) write_file(out_path_, {file_text.str()});
}

}  // namespace pooltune
