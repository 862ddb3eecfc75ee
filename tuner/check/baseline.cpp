#include "tuner/check/baseline.h"

#include <fmt/core.h>
#include <filesystem>
#include <thread>

#include "kernels/base/error.h"
#include "kernels/cpu/host.h"
#include "tuner/base/statistics.h"
#include "tuner/base/units.h"
#include "tuner/config/problem_json.h"
#include "tuner/jobs/lineup.h"

namespace pooltune {
namespace {

constexpr int kProcesses = 5;
// A time that looks slower is sampled for longer, and with pauses, in case the machine recovers.
constexpr int kMostProcesses = 25;
constexpr auto kPause = std::chrono::milliseconds(40);
// How far a virtual machine's host can move even the best of those times, without the floor showing
// it: by sharing a core with other guests, and, with several threads, by moving the cores apart.
constexpr double kGuestDrift = 1.35;
constexpr double kThreadedGuestDrift = 3;

// A CPU's class is its model and then its SIMD target.
std::pair<std::string, std::string> model_and_target(const std::string& device_class) {
  const size_t space = device_class.rfind(' ');
  return {device_class.substr(0, space), device_class.substr(space + 1)};
}

bool is_same_hardware(const Scope& saved, const DeviceInfo& here) {
  return here.is_host
             ? model_and_target(saved.device).first == model_and_target(here.device_class).first
             : saved.device == here.device_class;
}

// How well saved times suit a device, most weighty first.
auto likeness(const Scope& saved, const Device& device) {
  const DeviceOptions& options = device.options();
  return std::tuple(is_same_hardware(saved, device.info()),
                    saved.plugin == (device.plugin() ? device.plugin()->name : ""),
                    saved.device == device.info().device_class,
                    (saved.cache == "cold") == options.cold, saved.threads == options.threads,
                    saved.threads <= options.threads);
}

}  // namespace

BaselineJob::BaselineJob(CheckOptions options, const std::string& path)
    : CheckJob(options), path_(path), files_(read_baselines(path)) {}

std::vector<std::string> BaselineJob::files() const {
  std::vector<std::string> paths;
  for (const BaselineFile& file : files_) paths.push_back(file.path);
  return paths;
}

DeviceOptions BaselineJob::options_for(const Device& device) {
  const DeviceInfo& info = device.info();
  std::optional<Match> best;
  for (const BaselineFile& file : files_) {
    // A folder may hold the files of many machines.
    const bool is_named = file.path == path_;
    for (const auto& [key, row] : file.rows) {
      const Scope& saved = row.subject.scope;
      if (saved.backend != info.backend || (!saved.plugin.empty() && !device.plugin()) ||
          !(is_named || is_same_hardware(saved, info)))
        continue;
      if (!best || likeness(saved, device) > likeness(best->scope, device)) best = {&file, saved};
    }
  }
  DeviceOptions options = device.options();
  if (!best) return options;
  const Scope& saved = best->scope;
  options.cold = saved.cache == "cold";
  if (info.is_host) options.threads = static_cast<int>(std::clamp<i64>(saved.threads, 1, 1024));
  if (info.is_host && is_same_hardware(saved, info) && saved.device != info.device_class)
    options.simd = model_and_target(saved.device).second;
  note_differences(matches_[info.backend] = *best, device);
  return options;
}

void BaselineJob::note_differences(const Match& match, const Device& device) {
  const DeviceInfo& info = device.info();
  const auto compare = [&](std::string_view what, const std::string& before,
                           const std::string& now) {
    if (before != now)
      findings_.differences.push_back(
          fmt::format(R"({} {}: was "{}", is "{}")", info.backend, what, before, now));
  };
  const auto replay = [&](std::string_view what, const auto& before, const auto& now) {
    if (before != now)
      findings_.differences.push_back(fmt::format(
          "{} {}: replayed with {}, as saved, and not with {}", info.backend, what, before, now));
  };
  findings_.baselines.insert(match.file->path);
  if (is_same_hardware(match.scope, info)) {
    replay("device", match.scope.device, info.device_class);
  } else {
    compare("device", match.scope.device, info.device_class);
  }
  if (info.is_host) replay("threads", match.scope.threads, i64{device.options().threads});
  replay("cache", match.scope.cache, std::string(device.options().cold ? "cold" : "hot"));
  compare("plugin", match.scope.plugin, device.plugin() ? device.plugin()->name : "");
  if (!match.file->version.empty()) compare("pooltune", match.file->version, POOLTUNE_VERSION);
  const auto setting = match.file->settings.find(info.backend);
  if (setting == match.file->settings.end()) return;
  for (const auto& [name, value] : environment_of(device, is_about_plugin(device))) {
    const Environment& before = setting->second.environment;
    if (before.contains(name)) compare(name, before.at(name), value);
  }
}

const BaselineJob::Match* BaselineJob::match_for(const Device& device) const {
  const auto found = matches_.find(device.info().backend);
  return found != matches_.end() ? &found->second : nullptr;
}

std::optional<BaselineFile::Row> BaselineJob::saved_for(const Task& task) const {
  const Match* match = match_for(task.device);
  if (match == nullptr) return std::nullopt;
  for (auto [row, end] = match->file->rows.equal_range(key_of(task.problem())); row != end; ++row) {
    BaselineFile::Row saved = row->second;
    if (saved.subject.scope != match->scope) continue;
    // In a row of our own kernels, the plugin's time is among the baselines.
    const std::optional<PluginInfo>& plugin = task.device.plugin();
    if (plugin && saved.subject.scope.plugin.empty() &&
        saved.times.baselines.contains(plugin->name)) {
      saved.subject.scope.plugin = plugin->name;
      saved.schedule = {plugin->name};
      saved.times.time_us = saved.times.baselines.at(plugin->name);
    }
    return saved;
  }
  return std::nullopt;
}

void BaselineJob::validate(const Task& task) {
  wanted_keys_.insert(key_of(task.problem()));
  if (saved_for(task)) {
    has_any_times_ = true;
  } else if (match_for(task.device) != nullptr) {
    findings_.added.push_back(task.named.name);
  }
}

void BaselineJob::validate_all() {
  if (!matches_.empty() && !has_any_times_)
    throw InputError(
        "--baseline {} has times for none of these problems; save them with bench --json", path_);
  for (const auto& [backend, match] : matches_) {
    for (const auto& [key, row] : match.file->rows) {
      if (row.subject.scope == match.scope && !wanted_keys_.contains(key))
        findings_.missing.push_back(row.subject.name);
    }
  }
}

Result BaselineJob::run_untaken(const Task& task) {
  const std::optional<BaselineFile::Row> saved = saved_for(task);
  Result result = Job::run_untaken(task);
  return saved && !saved->subject.scope.plugin.empty() ? conclude_declined(std::move(result))
                                                       : result;
}

Result BaselineJob::run(const Task& task, const Catalog& catalog) {
  Result result(task.subject(is_about_plugin(task.device)));
  const std::optional<BaselineFile::Row> saved = saved_for(task);
  const Choice choice =
      saved ? replay_or_tune({saved->schedule, Source::given}, task.device, catalog, "new", result)
            : Choice{catalog.default_schedule()};
  if (!verify(result, task, catalog, choice, /*also_others=*/true)) return result;
  const Match* match = match_for(task.device);
  if (match == nullptr) {
    return conclude_uncompared(
        std::move(result),
        fmt::format(
            "{} has no times for this device and these kernels; save some with bench --json",
            path_));
  }
  if (const auto setting = match->file->settings.find(match->scope.backend);
      setting != match->file->settings.end() &&
      newly_drops_nan(task, setting->second.drops_nan.value_or(true)))
    return conclude_dropping_nan(std::move(result));
  if (!saved)
    return conclude(std::move(result), Verdict::skipped,
                    "it is right, but was added since the baseline");
  return compare(std::move(result), task, choice.schedule, *saved);
}

Result BaselineJob::compare(Result result, const Task& task, const Schedule& schedule,
                            const BaselineFile::Row& saved) {
  const Stopwatch clock;
  const DeviceInfo& info = task.device.info();
  const Scope& scope = saved.subject.scope;
  task.device.restart();
  const NeighbourWatch neighbours;
  Lineup floor(task);
  floor.measure(3, 1e-3);
  // Above 1, the machine is slower now than it was.
  const double floor_change = saved.times.floor_us > 0 && floor.floor_us() > 0
                                  ? floor.floor_us() / saved.times.floor_us
                                  : 1;
  SavedComparison comparison{.saved_seconds = saved.times.time_us * 1e-6,
                             .drift = std::max(floor_change, 1 + 2 * saved.times.spread)};
  if (info.is_host && is_virtual_machine()) {
    const auto threads = schedule.settings.find("threads");
    const bool is_threaded =
        (threads != schedule.settings.end() ? threads->second : scope.threads) > 1;
    comparison.drift = std::max(comparison.drift, is_threaded ? kThreadedGuestDrift : kGuestDrift);
  }

  Verdict verdict = Verdict::inconclusive;
  for (int process = 1; process <= kMostProcesses; ++process) {
    if (process > kProcesses) std::this_thread::sleep_for(kPause);
    const Outcome outcome = sample_afresh(task.device, schedule);
    if (!outcome.ok()) return conclude_failure(std::move(result), schedule, outcome);
    comparison.seconds.push_back(outcome.seconds);
    verdict = judge(comparison, options().threshold);
    if (is_out_of_time(clock) || (process >= kProcesses && verdict >= Verdict::faster)) break;
  }
  const double time_us = to_microseconds(median(comparison.seconds));
  const bool is_implausible = is_far_below_floor(time_us, floor.floor_us());
  result.times = {.time_us = time_us,
                  .spread = round_to_digits(spread(comparison.seconds), 2),
                  .floor_us = floor.floor_us(),
                  .doubt = is_implausible ? Doubt::below_floor : Doubt::none};
  result.comparison = {.old_us = saved.times.time_us,
                       .ratio = round_to_digits(time_us / saved.times.time_us, 4)};

  if (scope.device != info.device_class)
    return conclude_uncompared(std::move(result), "the baseline is another device's");
  if (info.is_host && scope.threads > cpu::usable_cores() && verdict < Verdict::faster)
    return conclude_uncompared(std::move(result),
                               "the baseline had more threads than there are cores here");
  if (verdict == Verdict::faster && is_implausible)
    return conclude_uncompared(std::move(result), "");
  std::string doubt =
      verdict == Verdict::inconclusive ? "this machine's own spread could explain it" : "";
  if (verdict == Verdict::slower && info.is_host && neighbours.saw_one())
    doubt = "another process was busy";
  if (verdict == Verdict::slower && std::ssize(comparison.seconds) < kProcesses)
    doubt = "the budget ran out";
  // A time that was too long when it was saved would pass anything.
  if (verdict >= Verdict::faster && saved.times.doubt == Doubt::busy &&
      floor_change * kGuestDrift < 1)
    doubt = "the baseline was saved while the machine was busy and slower; save it again";
  if (doubt.empty()) return conclude(std::move(result), verdict);
  return conclude_noise(std::move(result),
                        doubt + "; --against times both sides in turn, and can tell");
}

}  // namespace pooltune
