#include "tuner/check/check_job.h"

#include <fmt/core.h>
#include <algorithm>

#include "tuner/jobs/field.h"
#include "tuner/jobs/verify.h"
#include "tuner/search/search.h"

namespace pooltune {
namespace {

// A space of up to so many schedules is searched, or verified, whole.
constexpr size_t kSmallSpace = 64;

// `first`, then schedules that bring in every value of every parameter, then others at random.
std::vector<Schedule> spread_of(std::vector<Schedule> space, const Schedule& first) {
  std::erase(space, first);
  for (size_t i = space.size(); i > 1; --i) std::swap(space[i - 1], space[random_bits(0, i) % i]);
  std::set<Settings::value_type> seen(first.settings.begin(), first.settings.end());
  std::vector<Schedule> chosen{first};
  std::vector<Schedule> others;
  for (Schedule& schedule : space) {
    const size_t known = seen.size();
    seen.insert(schedule.settings.begin(), schedule.settings.end());
    (seen.size() > known ? chosen : others).push_back(std::move(schedule));
  }
  chosen.insert(chosen.end(), others.begin(), others.end());
  chosen.resize(std::min(chosen.size(), kSmallSpace));
  return chosen;
}

}  // namespace

Choice CheckJob::replay_or_tune(const Choice& wanted, Device& device, const Catalog& catalog,
                                std::string_view side, Result& result) {
  if (catalog.contains(wanted.schedule)) return wanted;
  const Narrowing whole;
  Field field = field_of(catalog, whole, {});
  // A renamed or added parameter leaves the others worth keeping.
  if (const Catalog::Entry* entry = catalog.find(wanted.schedule.family)) {
    field.hints.push_back(
        {wanted.schedule.family, entry->offer.space.nearest(wanted.schedule.settings)});
  }
  // A slowdown must not be the search's own fault, so a small space is tried whole.
  Explorer explorer(device, {}, {});
  Search search(
      device, field, explorer,
      {field.schedules().size() <= kSmallSpace ? Strategy::exhaustive : Strategy::automatic, 5});
  const Schedule found = search.run(0).value_or(catalog.default_schedule());
  result.add_note(fmt::format("the {} side lacks {}, so it was tuned briefly, to {}", side,
                              wanted.schedule.text(), found.text()));
  return {found, Source::tuned};
}

bool CheckJob::verify(Result& result, const Task& task, const Catalog& catalog,
                      const Choice& choice, bool also_others) {
  result.schedule = choice.schedule.text();
  result.source = choice.source;
  std::vector<Schedule> schedules{choice.schedule};
  if (also_others && task.device.plugin())
    schedules =
        spread_of(field_of(catalog, *task.named.space, task.device.families(true)).schedules(),
                  choice.schedule);
  // The others share twice the time that the chosen one gets for races.
  std::vector<Trial> failures =
      failures_among(task.device, schedules, std::min(1.0, 2 / real(std::ssize(schedules))));
  if (schedules.size() > 1) result.schedules = std::move(schedules);
  if (failures.empty()) return true;
  report_failures(result, std::move(failures));
  // A kernel that will not even be prepared is as broken as one that crashes.
  const std::string reason = std::exchange(result.reason, "");
  result = conclude(std::move(result), Verdict::wrong, reason);
  return false;
}

Outcome CheckJob::sample_afresh(Device& device, const Schedule& schedule, CoreOrder order) {
  // Opening a GPU takes a large part of a second, and its kernels do not depend on the process.
  const bool afresh = device.info().is_host;
  if (afresh) device.restart(order);
  Outcome outcome = device.sample(schedule, kSampleSeconds, Lab::kNoCutoff);
  // Its idle threads would spin beside the next sample.
  if (afresh) device.restart();
  return outcome;
}

Result CheckJob::conclude(Result result, Verdict verdict, const std::string& note) {
  if (!note.empty()) result.add_note(note);
  result.verdict = verdict;
  result.ending = is_finding(verdict) ? Ending::finding : Ending::done;
  return result;
}

Result CheckJob::conclude_failure(Result result, const Schedule& schedule, const Outcome& outcome) {
  return conclude(std::move(result), Verdict::wrong, describe_failure(schedule, outcome));
}

Result CheckJob::conclude_noise(Result result, const std::string& note) const {
  result = conclude(std::move(result), Verdict::inconclusive, note);
  result.ending = options_.on_noise;
  return result;
}

Result CheckJob::conclude_uncompared(Result result, const std::string& note) const {
  result = conclude_noise(std::move(result), note);
  result.ending = std::max(result.ending, Ending::no_answer);
  return result;
}

Result CheckJob::conclude_declined(Result result) {
  result.is_untaken = false;
  return conclude(std::move(result), Verdict::wrong, "the old one takes it");
}

bool CheckJob::newly_drops_nan(const Task& task, bool did_drop) {
  const std::optional<PluginInfo>& plugin = task.device.plugin();
  return plugin && plugin->drops_nan && !did_drop && is_float(dtype_of(task.problem()));
}

Result CheckJob::conclude_dropping_nan(Result result) {
  return conclude(std::move(result), Verdict::wrong,
                  "it sets POOLTUNE_PLUGIN_DROPS_NAN, and the old one does not");
}

}  // namespace pooltune
