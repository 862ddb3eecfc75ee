#include "tuner/check/check_job.h"

#include <fmt/core.h>

#include "tuner/jobs/lineup.h"
#include "tuner/jobs/tune.h"
#include "tuner/jobs/verify.h"

namespace pooltune {

void CheckJob::fill_idle_row(Json& row, Ending ending) const {
  row.emplace("source", "default");
  for (const char* key : {"time_us", "floor_us"})
    row.emplace(key, ending == Ending::done ? Json(0) : Json());
  row["verdict"] = verdict_of(ending);
}

Choice CheckJob::replay_or_tune(const Choice& wanted, Device& device, const Catalog& catalog,
                                std::string_view side, Json& row) {
  if (catalog.contains(wanted.schedule)) return wanted;
  const Narrowing whole;
  Field field = field_of(catalog, whole, {});
  // A renamed or added parameter leaves the others worth keeping.
  if (const Catalog::Entry* entry = catalog.find(wanted.schedule.family)) {
    field.hints.push_back(
        {wanted.schedule.family, entry->offer.space.nearest(wanted.schedule.settings)});
  }
  // A slowdown must not be the search's own fault, so a small space is tried whole.
  constexpr size_t kSmallSpace = 64;
  Explorer explorer(device, {}, {});
  Search search(
      device, field, explorer,
      {field.schedules().size() <= kSmallSpace ? Strategy::exhaustive : Strategy::automatic, 5});
  const Schedule found = search.run(0).value_or(catalog.default_schedule());
  add_note(row, fmt::format("the {} side lacks {}, so it was tuned briefly, to {}", side,
                            wanted.schedule.text(), found.text()));
  return {found, "tuned"};
}

Outcome CheckJob::sample_afresh(Device& device, const Schedule& schedule) {
  // Opening a GPU takes a large part of a second, and its kernels do not depend on the process.
  const bool afresh = device.info().is_host;
  if (afresh) device.restart();
  Outcome outcome = device.sample(schedule, kSampleSeconds, Lab::kNoCutoff);
  // Its idle threads would spin beside the next sample.
  if (afresh) device.restart();
  return outcome;
}

void CheckJob::add_note(Json& row, const std::string& note) {
  row["note"] = row.contains("note") ? row["note"].get<std::string>() + "; " + note : note;
}

Result CheckJob::conclude(Json row, Verdict verdict) const {
  for (const char* key : {"time_us", "floor_us"}) row.emplace(key, nullptr);
  row["verdict"] = name_of(verdict);
  if (verdict == Verdict::inconclusive) return {std::move(row), options_.on_inconclusive};
  return {std::move(row),
          verdict == Verdict::wrong || verdict == Verdict::slower ? Ending::finding : Ending::done};
}

Result CheckJob::conclude_failure(Json row, const Schedule& schedule,
                                  const Outcome& outcome) const {
  add_note(row, describe_failure(schedule, outcome));
  // A kernel that will not even be prepared is as broken as one that crashes.
  return conclude(std::move(row), Verdict::wrong);
}

}  // namespace pooltune
