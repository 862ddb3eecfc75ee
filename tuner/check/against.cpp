#include "tuner/check/against.h"

#include <elf.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "tuner/jobs/lineup.h"
#include "tuner/measure/statistics.h"
#include "tuner/measure/worker_process.h"
#include "tuner/report/units.h"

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
  add_note(result.row, "the old one takes it");
  return conclude(std::move(result.row), Verdict::inconclusive);
}

Result AgainstJob::run(const Task& task, const Catalog& catalog) {
  const Stopwatch clock;
  const bool of_plugin = is_about_plugin(task.device);
  Device& old = old_device(task.device);
  const Task old_task{task.named, old, task.progress};
  std::optional<Schedule> stored = shelf_.stored(task.scope(of_plugin), task.problem());
  if (!stored && of_plugin && !is_executable_)
    stored = shelf_.stored(old_task.scope(true), task.problem());

  Json row = task.row(of_plugin);
  const Choice choice = stored
                            ? replay_or_tune({*stored, "tuned"}, task.device, catalog, "new", row)
                            : Choice{catalog.default_schedule(), "default"};
  row["schedule"] = choice.schedule.text();
  row["source"] = choice.source;
  if (const Outcome outcome = task.device.check_fully(choice.schedule); !outcome.ok()) {
    return conclude_failure(std::move(row), choice.schedule, outcome);
  }
  row["floor_us"] = to_microseconds(Lineup(task).rough_floor_seconds());
  task.device.restart();

  std::optional<Schedule> old_schedule;
  try {
    old.select(task.problem());
    const Catalog old_catalog = old_task.catalog(!is_executable_);
    if (!old_catalog.entries().empty()) {
      old_schedule = stored ? replay_or_tune({*stored}, old, old_catalog, "old", row).schedule
                            : old_catalog.default_schedule();
    }
  } catch (const InputError& error) {
    add_note(row, error.what());
  } catch (const WorkerLost& loss) {
    add_note(row, loss.what());
  }
  if (old_schedule) return duel(std::move(row), task, choice.schedule, *old_schedule, clock);
  add_note(row, "the old side does not take it");
  return conclude(std::move(row), Verdict::ok);
}

Result AgainstJob::duel(Json row, const Task& task, const Schedule& schedule,
                        const Schedule& old_schedule, const Stopwatch& clock) {
  Device& old = old_device(task.device);
  row["old_schedule"] = old_schedule.text();
  const auto old_is_broken = [&](const Outcome& outcome) {
    add_note(row, "there is nothing to compare with: the old side's " +
                      describe_failure(old_schedule, outcome));
    return conclude(std::move(row), Verdict::ok);
  };
  std::random_device coin;
  Duel duel(options().threshold);
  do {
    // In a random order, so that nothing periodic on the machine can favour one side.
    const bool old_first = coin() % 2 == 0;
    Outcome before = old_first ? sample_afresh(old, old_schedule) : Outcome{};
    const Outcome after = sample_afresh(task.device, schedule);
    if (!old_first) before = sample_afresh(old, old_schedule);
    if (!after.ok()) return conclude_failure(std::move(row), schedule, after);
    if (!before.ok()) return old_is_broken(before);
    duel.add(before.seconds, after.seconds);
  } while (!duel.verdict() && !is_out_of_time(clock));

  row.update({{"time_us", to_microseconds(median(duel.new_seconds()))},
              {"spread", round_to_digits(spread(duel.new_seconds()), 2)},
              {"old_us", to_microseconds(median(duel.old_seconds()))},
              {"ratio", round_to_digits(duel.ratio(), 4)},
              {"pairs", duel.old_seconds().size()}});
  const Verdict verdict = duel.verdict().value_or(Verdict::inconclusive);
  // A fix may well be slower than the fault.
  if (verdict == Verdict::slower) {
    if (const Outcome outcome = old.check_fully(old_schedule); !outcome.ok())
      return old_is_broken(outcome);
    old.restart();
  }
  if (verdict == Verdict::inconclusive) {
    add_note(row, duel.verdict() ? "the times are too noisy, or too near the threshold"
                                 : "the budget ran out");
  }
  return conclude(std::move(row), verdict);
}

}  // namespace pooltune
