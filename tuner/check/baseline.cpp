#include "tuner/check/baseline.h"

#include <filesystem>

#include "kernels/base/error.h"
#include "tuner/config/fields.h"
#include "tuner/config/problem_json.h"
#include "tuner/jobs/lineup.h"
#include "tuner/measure/machine_noise.h"
#include "tuner/measure/statistics.h"
#include "tuner/report/document.h"
#include "tuner/report/units.h"

namespace pooltune {
namespace {

namespace fs = std::filesystem;

constexpr int kProcesses = 5;
// A time that looks slower is sampled for longer, in case the machine recovers.
constexpr int kMostProcesses = 15;

// How far a virtual machine's host moves times that nothing else has changed: by sharing a core and
// its caches with other guests, and, with several threads, by moving the cores apart.
constexpr double kGuestDrift = 1.9;
constexpr double kThreadedGuestDrift = 3;

double factor_between(double a, double b) { return a > 0 && b > 0 ? std::max(a / b, b / a) : 1; }

}  // namespace

BaselineJob::File BaselineJob::read(const std::string& path) {
  const Json document = read_results_document(path);
  File file{path, document.value("context", Json::object())};
  size_t number = 0;
  for (const Json& row : document["results"]) {
    try {
      ++number;
      const Fields fields(Value("", row), std::nullopt);
      // Empty problems and failed ones have nothing to replay.
      if (fields.require("time_us").json().is_null() || fields.require("schedule").json().is_null())
        continue;
      const auto number_or_zero = [&](const char* key) {
        return row.value(key, Json()).is_number() ? row[key].get<double>() : 0;
      };
      Saved saved{fields.require("name").text(),
                  scope_from_row(row),
                  key_of(read_problem(fields.require("problem").json())),
                  Schedule::parse(fields.require("schedule").text()),
                  fields.require("time_us").positive_number(),
                  number_or_zero("floor_us"),
                  number_or_zero("spread")};
      file.rows.emplace(saved.key, saved);
    } catch (const InputError& error) {
      throw InputError("{}: result {}: {}; it should be the output of bench --json", path, number,
                       error.what());
    }
  }
  return file;
}

BaselineJob::BaselineJob(CheckOptions options, const std::string& path)
    : CheckJob(options), path_(path) {
  std::error_code ignored;
  is_folder_ = fs::is_directory(path, ignored);
  if (!is_folder_) {
    files_.push_back(read(path));
    return;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (entry.path().extension() == ".json") files_.push_back(read(entry.path()));
  }
  if (files_.empty())
    throw InputError("--baseline {} has no .json files; save some with bench --json -o", path);
  std::sort(files_.begin(), files_.end(),
            [](const File& a, const File& b) { return a.path < b.path; });
}

std::vector<std::string> BaselineJob::files() const {
  std::vector<std::string> paths;
  for (const File& file : files_) paths.push_back(file.path);
  return paths;
}

// The file with the most in common with this run. One from a folder must be this device's.
BaselineJob::File* BaselineJob::file_for(const Task& task) {
  const auto [chosen, is_new] = chosen_.try_emplace(&task.device);
  if (!is_new) return chosen->second;
  const Scope here = task.scope(is_about_plugin(task.device));
  int best = is_folder_ ? 1 : 0;
  for (File& file : files_) {
    for (const auto& [key, saved] : file.rows) {
      const bool is_usable = saved.scope.backend == here.backend && saved.scope.cache == here.cache;
      const int likeness =
          !is_usable ? 0 : (saved.scope == here ? 3 : (saved.scope.device == here.device ? 2 : 1));
      if (likeness <= best) continue;
      best = likeness;
      chosen->second = &file;
    }
  }
  if (chosen->second != nullptr) note_differences(*chosen->second, task);
  return chosen->second;
}

void BaselineJob::note_differences(const File& file, const Task& task) {
  const Scope here = task.scope(is_about_plugin(task.device));
  const auto compare = [&](const std::string& what, const Json& before, const Json& now) {
    if (!before.is_null() && before != now) {
      differences_.push_back(fmt::format("{} {}: was {}, is {}", here.backend, what,
                                         json_text(before), json_text(now)));
    }
  };
  const auto row = std::find_if(file.rows.begin(), file.rows.end(), [&](const auto& each) {
    return each.second.scope.backend == here.backend;
  });
  compare("device", row->second.scope.device, here.device);
  compare("threads", row->second.scope.threads, here.threads);
  compare("plugin", row->second.scope.plugin, here.plugin);
  if (!file.context.is_object()) return;
  compare("pooltune", file.context.value("version", Json()), POOLTUNE_VERSION);
  for (const Json& device : file.context.value("devices", Json::array())) {
    if (!device.is_object() || device.value("backend", Json()) != here.backend ||
        !device.value("environment", Json()).is_object())
      continue;
    for (const auto& [name, value] : environment_of(task.device, is_about_plugin(task.device))) {
      compare(name, device["environment"].value(name, Json()), value);
    }
  }
}

BaselineJob::Saved* BaselineJob::saved_for(const Task& task) {
  File* file = file_for(task);
  if (file == nullptr) return nullptr;
  const Scope here = task.scope(is_about_plugin(task.device));
  Saved* found = nullptr;
  for (auto [row, end] = file->rows.equal_range(key_of(task.problem())); row != end; ++row) {
    Saved& saved = row->second;
    if (saved.scope.backend != here.backend || saved.scope.cache != here.cache) continue;
    saved.is_wanted = true;
    if (found == nullptr || saved.scope == here) found = &saved;
  }
  return found;
}

void BaselineJob::validate(const Task& task) {
  if (saved_for(task) == nullptr && file_for(task) != nullptr) added_.push_back(task.named.name);
}

Result BaselineJob::run(const Task& task, const Catalog& catalog) {
  Json row = task.row(is_about_plugin(task.device));
  const Saved* saved = saved_for(task);
  const Choice choice = saved != nullptr ? replay_or_tune({saved->schedule, "given"}, task.device,
                                                          catalog, "new", row)
                                         : Choice{catalog.default_schedule(), "default"};
  row["schedule"] = choice.schedule.text();
  row["source"] = choice.source;
  if (const Outcome outcome = task.device.check_fully(choice.schedule); !outcome.ok()) {
    return conclude_failure(std::move(row), choice.schedule, outcome);
  }
  if (saved != nullptr) return compare(std::move(row), task, choice.schedule, *saved);
  if (file_for(task) != nullptr) {
    add_note(row, "added since the baseline");
    return conclude(std::move(row), Verdict::ok);
  }
  add_note(row, fmt::format(
                    "{} has no times for this device and cache mode; save some with bench --json",
                    path_));
  return conclude(std::move(row), Verdict::inconclusive);
}

Result BaselineJob::compare(Json row, const Task& task, const Schedule& schedule,
                            const Saved& saved) {
  const Stopwatch clock;
  task.device.restart();
  const NeighbourWatch neighbours;
  Lineup floor(task);
  floor.measure(3, 1e-3);
  const Scope here = task.scope(is_about_plugin(task.device));
  SavedComparison comparison{
      .saved_seconds = saved.time_us * 1e-6,
      .drift = std::max(factor_between(floor.floor_us(), saved.floor_us), 1 + 2 * saved.spread)};
  if (task.device.info().is_host && is_virtual_machine()) {
    const auto threads = schedule.settings.find("threads");
    const bool is_threaded =
        (threads != schedule.settings.end() ? threads->second : here.threads) > 1;
    comparison.drift = std::max(comparison.drift, is_threaded ? kThreadedGuestDrift : kGuestDrift);
  }
  Verdict verdict = Verdict::inconclusive;
  for (int process = 1; process <= kMostProcesses; ++process) {
    const Outcome outcome = sample_afresh(task.device, schedule);
    if (!outcome.ok()) return conclude_failure(std::move(row), schedule, outcome);
    comparison.seconds.push_back(outcome.seconds);
    verdict = judge(comparison, options().threshold);
    if (is_out_of_time(clock) ||
        (process >= kProcesses && (verdict == Verdict::ok || verdict == Verdict::faster)))
      break;
  }
  const double time_us = to_microseconds(median(comparison.seconds));
  row.update({{"time_us", time_us},
              {"spread", round_to_digits(spread(comparison.seconds), 2)},
              {"floor_us", floor.floor_us()},
              {"old_us", saved.time_us},
              {"ratio", round_to_digits(time_us / saved.time_us, 4)}});

  std::string doubt =
      verdict == Verdict::inconclusive ? "this machine's own spread could explain it" : "";
  if (verdict == Verdict::slower && task.device.info().is_host && neighbours.saw_one())
    doubt = "another process was busy";
  if (verdict == Verdict::slower && std::ssize(comparison.seconds) < kProcesses)
    doubt = "the budget ran out";
  if (verdict == Verdict::slower && saved.scope.threads > here.threads)
    doubt = "the baseline had more threads";
  if (saved.scope.device != here.device) doubt = "the baseline is another device's";
  if (doubt.empty()) return conclude(std::move(row), verdict);
  add_note(row, doubt + "; --against times both sides in turn, and can tell");
  return conclude(std::move(row), Verdict::inconclusive);
}

Json BaselineJob::findings() const {
  std::set<std::string> used;
  std::vector<std::string> missing;
  for (const auto& [device, file] : chosen_) {
    if (file == nullptr) continue;
    used.insert(file->path);
    for (const auto& [key, saved] : file->rows) {
      if (!saved.is_wanted && saved.scope.backend == device->info().backend)
        missing.push_back(saved.name);
    }
  }
  return {
      {"baselines", used}, {"differences", differences_}, {"added", added_}, {"missing", missing}};
}

}  // namespace pooltune
