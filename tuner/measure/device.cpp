#include "tuner/measure/device.h"

#include <cstdlib>
#include <filesystem>

#include "kernels/cpu/host.h"
#include "kernels/problem/accuracy.h"
#include "kernels/problem/distance.h"
#include "tuner/base/units.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/measure/worker_process.h"
#include "tuner/worker/onednn.h"
#include "tuner/worker/sampler.h"
#include "tuner/worker/worker.h"

namespace pooltune {
namespace {

// For steps that run only our own code or a vendor's compiler.
constexpr double kPatientLimit = 3600;
constexpr double kOpenLimit = 120;
constexpr double kPrepareLimit = 120;

// A race that spoils one call in 200 is far rarer while the threads happen to keep out of step.
constexpr i64 kCallsForRaces = 10'000;
constexpr double kSecondsForRaces = 1;

EnvironmentChanges worker_environment(const DeviceOptions& options, CoreOrder order) {
  EnvironmentChanges environment;
  if (options.backend == "cuda" || options.backend == "rocm") return environment;
  environment = openmp_settings(options.threads, order);
  // A packaged oneDNN needs the newer C++ runtime that lies beside it, and only the loader of a
  // fresh process can be told to prefer that.
  if (const std::string onednn = onednn_path(); options.with_peers && !onednn.empty()) {
    const char* present = std::getenv("LD_LIBRARY_PATH");
    environment["LD_LIBRARY_PATH"] =
        (present != nullptr && *present != 0 ? std::string(present) + ":" : "") +
        std::filesystem::path(onednn).parent_path().string();
  }
  return environment;
}

Offer read_offer(const Json& reply) {
  Offer offer{.preferred = reply.at("preferred").get<Settings>(),
              .cost = 1 / std::max(reply.at("fitness").get<double>(), 1e-9)};
  for (const Json& parameter : reply.at("parameters"))
    offer.space.parameters.push_back({parameter.at(0), parameter.at(1)});
  const auto members = std::make_shared<std::set<std::vector<i64>>>(
      reply.at("members").get<std::set<std::vector<i64>>>());
  offer.space.constraint = [members](const Settings& settings) {
    std::vector<i64> values;
    for (const auto& [name, value] : settings) values.push_back(value);
    return members->contains(values);
  };
  return offer;
}

Outcome outcome_of(const WorkerLost& loss) {
  return {loss.hung ? Status::hung : Status::crashed, 0, loss.what()};
}

}  // namespace

Device::Device(DeviceOptions options) : options_(std::move(options)) {
  const Json reply = open_worker();
  if (reply.at("protocol") > kWorkerProtocol) {
    throw InputError("{} is pooltune {}, which is too new for this one to run", options_.executable,
                     reply.at("version").get<std::string>());
  }
  info_ = {reply.at("backend"),     reply.at("device_class"), reply.at("lock_name"),
           reply.at("environment"), reply.at("memory_bytes"), reply.at("last_cache_bytes"),
           reply.at("cache_line"),  reply.at("is_host")};
  devices_ = reply.at("devices");
  datasets_ = reply.value("datasets", static_cast<size_t>(Dataset::nans) + 1);
  peer_versions_ = reply.at("peers");
  for (const Json& family : reply.at("families")) {
    const std::string name = family.at(0);
    families_.push_back(
        {name, family.at(1), family.at(2),
         [this, name](const Problem& problem, const Limits&) { return offer_of(name, problem); }});
  }
  if (const auto plugin = reply.find("plugin"); plugin != reply.end()) {
    const Purpose purpose = std::exchange(families_.back().purpose, Purpose::candidate);
    plugin_ = {plugin->at("name"), purpose == Purpose::baseline, plugin->at("drops_nan"),
               plugin->value("alignment", 1), plugin->at("digest")};
  }
}

Device::~Device() = default;

std::span<const Family> Device::families(bool of_plugin) const {
  const size_t own = families_.size() - (plugin_ ? 1 : 0);
  return of_plugin ? std::span(families_).subspan(own) : std::span(families_).first(own);
}

Json Device::open_worker() {
  worker_ = std::make_unique<WorkerProcess>(options_.executable,
                                            worker_environment(options_, core_order_));
  Json reply =
      call({{"op", "open"},
            {"backend", options_.backend},
            {"device", options_.index},
            {"simd", options_.simd},
            {"threads", options_.threads},
            {"cold", options_.cold},
            {"plugin", options_.plugin},
            {"peers", options_.with_peers}},
           options_.time_limit > 0 && !options_.plugin.empty() ? std::max(options_.time_limit, 5.0)
                                                               : kOpenLimit);
  stage_ = Stage::opened;
  return reply;
}

void Device::restart(CoreOrder order) {
  core_order_ = order;
  worker_.reset();
  stage_ = Stage::none;
}

// After a device's fault its context is unusable, so any error ends the process.
Json Device::call(const Json& request, double time_limit) {
  try {
    return worker_->call(request, time_limit);
  } catch (const MachineError&) {
    restart();
    throw;
  }
}

void Device::reach(Stage stage) {
  try {
    if (stage_ < Stage::opened) open_worker();
    if (stage_ < Stage::selected) {
      prepared_.clear();
      call({{"op", "problem"}, {"config", to_config(problem_)}}, kOpenLimit);
      stage_ = Stage::selected;
    }
    if (stage_ < stage) {
      check_fits();
      call({{"op", "load"}}, kPatientLimit);
      stage_ = Stage::loaded;
    }
  } catch (const WorkerLost& loss) {
    // No kernel is to blame.
    throw MachineError("the problem could not be set up: {}", loss.what());
  }
}

void Device::select(const Problem& problem) {
  problem_ = problem;
  stage_ = std::min(stage_, Stage::opened);
}

void Device::check_fits() const {
  const double tensors =
      operands_of(problem_).bytes() + Sampler::bytes_for(info_, problem_, options_.cold);
  const auto reference = static_cast<double>(Expectation::bytes_for(problem_));
  const auto expect_room = [](double needed, i64 present, std::string_view where) {
    if (needed <= static_cast<double>(present)) return;
    throw MachineError("it needs {} of memory, but {} has {}; use a smaller batch",
                       format_bytes(needed), where, format_bytes(static_cast<double>(present)));
  };
  expect_room(tensors + (info_.is_host ? reference : 0), info_.memory_bytes, "the device");
  if (!info_.is_host) {
    expect_room(static_cast<double>(operands_of(problem_)[Role::input].bytes()) + reference,
                cpu::usable_memory(), "the host");
  }
}

// Ample for a plain scalar loop on a busy machine.
double Device::trial_limit() const {
  if (options_.time_limit > 0) return options_.time_limit;
  const Operands operands = operands_of(problem_);
  const double terms =
      real(operands[Role::output].elements()) * real(accuracy_of(problem_).typical_terms);
  return (info_.is_host ? 3 : 30) + 100e-9 * terms + 10e-9 * operands.bytes();
}

std::optional<Offer> Device::offer_of(const std::string& family, const Problem& problem) {
  reach(Stage::selected);
  Json request{{"op", "offer"}, {"family", family}};
  if (!is_same_for_tuning(problem, problem_)) request["config"] = to_config(problem);
  const Json reply = call(request, options_.time_limit > 0 ? options_.time_limit : 10);
  return reply.is_null() ? std::nullopt : std::optional(read_offer(reply));
}

Outcome Device::prepare(const Schedule& schedule) {
  if (!prepared_.insert(schedule.text()).second) return {};
  try {
    const double limit =
        info_.is_host ? trial_limit() + (options_.time_limit > 0 ? 0 : 7) : kPrepareLimit;
    call({{"op", "prepare"}, {"schedule", schedule.text()}}, limit);
    return {};
  } catch (const WorkerLost& loss) {
    return outcome_of(loss);
  } catch (const MachineError& error) {
    return {Status::refused, 0, error.what()};
  }
}

Outcome Device::attempt(const Schedule& schedule, Json request, double time_limit) {
  if (Outcome prepared = prepare(schedule); !prepared.ok()) return prepared;
  request["schedule"] = schedule.text();
  try {
    const Json reply = call(request, time_limit);
    if (reply.contains("wrong")) {
      // It may have trampled on the inputs, or on anything else.
      restart();
      return {Status::wrong, 0, reply["wrong"]};
    }
    return {.seconds = reply.contains("seconds") ? reply["seconds"].get<double>() : 0};
  } catch (const WorkerLost& loss) {
    return outcome_of(loss);
  } catch (const MachineError& error) {
    if (request["op"] == "run") throw;
    return {Status::crashed, 0, error.what()};
  }
}

Outcome Device::sample(const Schedule& schedule, double duration, double cutoff) {
  reach(Stage::loaded);
  return attempt(schedule, {{"op", "sample"}, {"duration", duration}, {"cutoff", cutoff}},
                 trial_limit() + 2 * duration);
}

bool Device::is_vendors(const Schedule& schedule) const {
  const Family* family = find_family(families_, schedule.family);
  return family != nullptr && family->purpose == Purpose::baseline;
}

bool Device::is_spared(const Schedule& schedule, Dataset dataset) const {
  if (static_cast<size_t>(dataset) >= datasets_ || !applies_to(problem_, dataset)) return true;
  // Vendors promise nothing about infinities, NaN or which of equal maxima they name.
  if (is_vendors(schedule)) return dataset != Dataset::random;
  if (!is_plugins(schedule)) return false;
  // A plugin's sum may leave its accumulator's range, as those of the frameworks do.
  const Accuracy::Kind kind = accuracy_of(problem_).kind;
  return (dataset == Dataset::nans && plugin_->drops_nan) ||
         (dataset == Dataset::lowest && kind != Accuracy::Kind::exact) ||
         (dataset == Dataset::subnormal && kind == Accuracy::Kind::powers);
}

Outcome Device::check(const Schedule& schedule, Dataset dataset) {
  if (is_spared(schedule, dataset)) return {};
  reach(Stage::loaded);
  Json expect{{"op", "expect"}, {"dataset", dataset}};
  // The reference takes about a tenth of a second over so many terms.
  constexpr double kTerms = 1 << 26;
  if (options_.budget > 0)
    expect["terms"] =
        static_cast<i64>(std::clamp(options_.budget * kTerms, kTerms, real(Coverage().terms)));
  call(expect, kPatientLimit);
  Outcome outcome =
      attempt(schedule, {{"op", "check"}, {"dataset", dataset}, {"indices", !is_vendors(schedule)}},
              trial_limit());
  if (outcome.status == Status::crashed) outcome.reason += ", " + describe_conditions(dataset);
  return outcome;
}

// Our own kernels keep no state between calls, and their threads share no outputs.
Outcome Device::check_at_length(const Schedule& schedule, double share) {
  if (!is_plugins(schedule)) return {};
  const auto threads = schedule.settings.find("threads");
  const bool is_threaded =
      !info_.is_host ||
      (threads != schedule.settings.end() ? threads->second : options_.threads) > 1;
  const double effort = is_threaded ? 1 : 0.1;
  const double seconds =
      effort * share *
      std::min(kSecondsForRaces, options_.budget > 0 ? options_.budget / 4 : kSecondsForRaces);
  if (Outcome outcome = sample(schedule, 200e-6, kNoCutoff); !outcome.ok()) return outcome;
  call({{"op", "expect"}, {"dataset", Dataset::random}}, kPatientLimit);
  return attempt(schedule,
                 {{"op", "repeat"},
                  {"calls", static_cast<i64>(effort * kCallsForRaces)},
                  {"seconds", seconds}},
                 trial_limit() + seconds);
}

void Device::precompile(std::span<const Schedule> schedules) {
  if (info_.is_host) return;
  reach(Stage::selected);
  Json texts = Json::array();
  for (const Schedule& schedule : schedules) texts.push_back(schedule.text());
  try {
    call({{"op", "precompile"}, {"schedules", texts}}, kPatientLimit);
  } catch (const MachineError&) {
    // The schedule that is to blame will fail again when it is prepared alone.
    return;
  }
}

Outcome Device::run(const Schedule& schedule, const RunFiles& files) {
  reach(Stage::selected);
  Json paths;
  for (const Role role : kRoles)
    paths[std::string(name_of(role))] = std::vector<char>(files[role].begin(), files[role].end());
  // Our own kernels may take as long as the user's disks do.
  return attempt(schedule, {{"op", "run"}, {"paths", paths}}, plugin_ ? 4 * trial_limit() : 1e8);
}

std::unique_ptr<Device> open_device(const DeviceOptions& options) {
  try {
    return std::make_unique<Device>(options);
  } catch (const WorkerLost& loss) {
    if (!options.plugin.empty())
      throw InputError("plugin {} failed while it was loaded: {}", options.plugin, loss.what());
    throw MachineError("cannot open the {} backend: {}", options.backend, loss.what());
  }
}

}  // namespace pooltune
