#include "tuner/check/against.h"

#include <elf.h>

#include <fmt/core.h>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "tuner/base/statistics.h"
#include "tuner/base/units.h"
#include "tuner/jobs/lineup.h"
#include "tuner/measure/worker_process.h"

namespace pooltune {
namespace {

// A program is a script, or an ELF file that names a loader or has no use for one.
bool is_program(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot read --against {}: {}", path, std::strerror(errno));
  Elf64_Ehdr header{};
  file.read(reinterpret_cast<char*>(&header), sizeof(header));
  if (std::memcmp(header.e_ident, "#!", 2) == 0) return true;
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    throw InputError(
        "--against {} is neither a pooltune executable nor a plugin; for saved bench output use "
        "--baseline",
        path);
  }
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  Elf64_Phdr segment{};
  for (int i = 0;
       i < header.e_phnum && file.read(reinterpret_cast<char*>(&segment), sizeof(segment)); ++i) {
    if (segment.p_type == PT_INTERP) return true;
  }
  return header.e_type == ET_EXEC;
}

}  // namespace

AgainstJob::AgainstJob(CheckOptions options, Shelf& shelf, std::string old_path)
    : CheckJob(options),
      shelf_(shelf),
      old_path_(std::move(old_path)),
      is_executable_(is_program(old_path_)) {}

Device& AgainstJob::old_device(const Device& current) {
  std::unique_ptr<Device>& old = old_devices_[&current];
  if (old) return *old;
  DeviceOptions options = current.options();
  options.backend = current.info().backend;
  options.plugin = is_executable_ ? "" : old_path_;
  if (is_executable_) options.executable = std::filesystem::absolute(old_path_);
  try {
    old = std::make_unique<Device>(options);
  } catch (const WorkerLost& loss) {
    throw InputError("--against {} does not work as a pooltune {}: {}", old_path_,
                     is_executable_ ? "executable" : "plugin", loss.what());
  }
  return *old;
}

Result AgainstJob::run_untaken(const Task& task) {
  Device& old = old_device(task.device);
  old.select(task.problem());
  Result result = Job::run_untaken(task);
  if (is_executable_ || Catalog(old.families(true), task.problem(), {}).entries().empty())
    return result;
  return conclude_declined(std::move(result));
}

Result AgainstJob::run(const Task& task, const Catalog& catalog) {
  const bool of_plugin = is_about_plugin(task.device);
  Device& old = old_device(task.device);
  const Task old_task{task.named, old, task.progress};
  std::optional<Schedule> stored = shelf_.stored(task.scope(of_plugin), task.problem());
  if (!stored && of_plugin && !is_executable_)
    stored = shelf_.stored(old_task.scope(true), task.problem());

  Result result(task.subject(of_plugin));
  const Choice choice =
      stored ? replay_or_tune({*stored, Source::tuned}, task.device, catalog, "new", result)
             : Choice{catalog.default_schedule()};
  if (!verify(result, task, catalog, choice, /*also_others=*/!stored)) return result;
  if (of_plugin && old.plugin()) {
    if (newly_drops_nan(task, old.plugin()->drops_nan))
      return conclude_dropping_nan(std::move(result));
    if (const i64 alignment = task.device.plugin()->alignment; alignment > old.plugin()->alignment)
      result.add_note(fmt::format("it now needs buffers that are aligned to {} bytes", alignment));
  }
  const Stopwatch clock;
  result.times = {.floor_us = to_microseconds(Lineup(task).rough_floor_seconds())};
  task.device.restart();

  std::optional<Schedule> old_schedule;
  try {
    old.select(task.problem());
    const Catalog old_catalog = old_task.catalog(!is_executable_);
    if (!old_catalog.entries().empty()) {
      old_schedule = stored ? replay_or_tune({*stored}, old, old_catalog, "old", result).schedule
                            : old_catalog.default_schedule();
    }
  } catch (const InputError& error) {
    result.add_note(error.what());
  } catch (const WorkerLost& loss) {
    return conclude(std::move(result), Verdict::fixed,
                    fmt::format("the old side failed: {}", loss.what()));
  }
  if (!old_schedule)
    return conclude(std::move(result), Verdict::skipped,
                    "it is right, but the old side does not take it");
  return duel(std::move(result), task, choice.schedule, *old_schedule, clock);
}

Result AgainstJob::duel(Result result, const Task& task, const Schedule& schedule,
                        const Schedule& old_schedule, const Stopwatch& clock) {
  Device& old = old_device(task.device);
  result.comparison.old_schedule = old_schedule.text();
  const auto old_is_broken = [&](const Outcome& outcome) {
    const std::string note = "the old side's " + describe_failure(old_schedule, outcome);
    if (outcome.status == Status::refused)
      return conclude(std::move(result), Verdict::skipped, note);
    return conclude(std::move(result), Verdict::fixed, note);
  };
  std::random_device coin;
  Duel duel(options().threshold);
  do {
    // In a random order, so that nothing periodic on the machine can favour one side.
    const bool old_first = coin() % 2 == 0;
    // One slow core holds up a side that uses it, and would hide that the other has lost its
    // threads.
    const CoreOrder cores =
        duel.old_seconds().size() % 2 == 0 ? CoreOrder::forward : CoreOrder::backward;
    Outcome before = old_first ? sample_afresh(old, old_schedule, cores) : Outcome{};
    const Outcome after = sample_afresh(task.device, schedule, cores);
    if (!old_first) before = sample_afresh(old, old_schedule, cores);
    if (!after.ok()) return conclude_failure(std::move(result), schedule, after);
    if (!before.ok()) return old_is_broken(before);
    duel.add(before.seconds, after.seconds);
  } while (!duel.verdict() && !is_out_of_time(clock));

  Times& times = result.times.value();
  times.time_us = to_microseconds(median(duel.new_seconds()));
  times.spread = round_to_digits(spread(duel.new_seconds()), 2);
  result.comparison = {old_schedule.text(), to_microseconds(median(duel.old_seconds())),
                       round_to_digits(duel.ratio(), 4), std::ssize(duel.old_seconds())};
  if (is_far_below_floor(times.time_us, times.floor_us)) times.doubt = Doubt::below_floor;
  if (!duel.verdict()) return conclude_noise(std::move(result), "the budget ran out");
  const Verdict verdict = *duel.verdict();
  if (verdict == Verdict::inconclusive)
    return conclude_noise(std::move(result), "the times are too noisy, or too near the threshold");
  if (verdict == Verdict::faster && times.doubt == Doubt::below_floor)
    return conclude_uncompared(std::move(result), "");
  // A fix may well be slower than the fault.
  if (verdict == Verdict::slower) {
    if (const Outcome outcome = old.check_fully(old_schedule); !outcome.ok())
      return old_is_broken(outcome);
    old.restart();
  }
  return conclude(std::move(result), verdict);
}

}  // namespace pooltune
