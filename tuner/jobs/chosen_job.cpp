#include "tuner/jobs/chosen_job.h"

namespace pooltune {

ChosenJob::ChosenJob(Shelf& shelf, const std::string& given) : shelf_(shelf) {
  if (!given.empty()) given_ = Schedule::parse(given);
}

bool ChosenJob::is_about_plugin(const Device& device) const {
  return device.plugin() && (!given_ || given_->family == device.plugin()->name);
}

void ChosenJob::validate(const Task& task) {
  if (given_) task.catalog(is_about_plugin(task.device)).complete(*given_);
}

Choice ChosenJob::choose(const Task& task, const Catalog& catalog) const {
  if (given_) return {catalog.complete(*given_), Source::given};
  const bool of_plugin = is_about_plugin(task.device);
  return shelf_.choose(task.scope(of_plugin), task.problem(), task.device.families(of_plugin));
}

Result ChosenJob::result_for(const Task& task, const Choice& choice) const {
  Result result(task.subject(is_about_plugin(task.device)));
  result.schedule = choice.schedule.text();
  result.source = choice.source;
  return result;
}

Ending ending_of(const Outcome& outcome) {
  if (outcome.ok()) return Ending::done;
  return outcome.status == Status::refused ? Ending::no_answer : Ending::finding;
}

}  // namespace pooltune
