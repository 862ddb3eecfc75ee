#include "tuner/measure/device.h"

#include <cstdlib>
#include <filesystem>

#include "kernels/cpu/host.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/measure/worker_process.h"
#include "tuner/report/units.h"
#include "tuner/worker/onednn.h"
#include "tuner/worker/sampler.h"
#include "tuner/worker/worker.h"

namespace pooltune {
namespace {

// For steps that run only our own code or a vendor's compiler.
constexpr double kPatientLimit = 3600;
constexpr double kOpenLimit = 120;
constexpr double kPrepareLimit = 120;

std::map<std::string, std::string> worker_environment(const DeviceOptions& options) {
  std::map<std::string, std::string> environment;
  if (options.backend == "cuda" || options.backend == "rocm") return environment;
  // A thread that moves to another core leaves its warm caches behind.
  if (std::getenv("OMP_PROC_BIND") == nullptr) environment["OMP_PROC_BIND"] = "spread";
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
  Offer offer{.preferred = reply.at("preferred").get<Settings>(), .fitness = reply.at("fitness")};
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
  peer_versions_ = reply.at("peers");
  for (const Json& family : reply.at("families")) {
    const std::string name = family.at(0);
    families_.push_back({name, family.at(1), family.at(2),
                         [this, name](const Problem&, const Limits&) { return offer_of(name); }});
  }
  if (const auto plugin = reply.find("plugin"); plugin != reply.end()) {
    const Role role = std::exchange(families_.back().role, Role::candidate);
    plugin_ = {plugin->at("name"), role == Role::baseline, plugin->at("drops_nan"),
               plugin->at("digest")};
  }
}

Device::~Device() = default;

std::span<const Family> Device::families(bool of_plugin) const {
  const size_t own = families_.size() - (plugin_ ? 1 : 0);
  return of_plugin ? std::span(families_).subspan(own) : std::span(families_).first(own);
}

Json Device::open_worker() {
  worker_ = std::make_unique<WorkerProcess>(options_.executable, worker_environment(options_));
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

void Device::restart() {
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
      tensors_of(problem_).bytes() + Sampler::bytes_for(info_, problem_, options_.cold);
  const auto reference = static_cast<double>(Expectation::bytes_for(problem_));
  const auto expect_room = [](double needed, i64 present, std::string_view where) {
    if (needed <= static_cast<double>(present)) return;
    throw MachineError("it needs {} of memory, but {} has {}; use a smaller batch",
                       format_bytes(needed), where, format_bytes(static_cast<double>(present)));
  };
  expect_room(tensors + (info_.is_host ? reference : 0), info_.memory_bytes, "the device");
  if (!info_.is_host) {
    expect_room(static_cast<double>(tensors_of(problem_).input.bytes()) + reference,
                cpu::usable_memory(), "the host");
  }
}

// Ample for a plain scalar loop on a busy machine.
double Device::trial_limit() const {
  if (options_.time_limit > 0) return options_.time_limit;
  const Tensors tensors = tensors_of(problem_);
  const double terms =
      static_cast<double>(tensors.output.elements()) * static_cast<double>(typical_terms(problem_));
  return (info_.is_host ? 3 : 30) + 100e-9 * terms + 10e-9 * tensors.bytes();
}

std::optional<Offer> Device::offer_of(const std::string& family) {
  reach(Stage::selected);
  const Json reply = call({{"op", "offer"}, {"family", family}},
                          options_.time_limit > 0 ? options_.time_limit : 10);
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

Outcome Device::check(const Schedule& schedule, Dataset dataset) {
  const bool is_plugin = plugin_ && plugin_->name == schedule.family;
  const bool is_vendors =
      std::any_of(families_.begin(), families_.end(), [&](const Family& family) {
        return family.name == schedule.family && family.role == Role::baseline;
      });
  // Vendors promise nothing about infinities, NaN or which of equal maxima they name.
  if ((is_vendors && dataset != Dataset::random) ||
      (is_plugin && plugin_->drops_nan && dataset == Dataset::nans))
    return {};
  reach(Stage::loaded);
  call({{"op", "expect"}, {"dataset", dataset}}, kPatientLimit);
  return attempt(schedule, {{"op", "check"}, {"dataset", dataset}, {"indices", !is_vendors}},
                 trial_limit());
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
  Json paths = Json::array();
  for (const std::string& path : {files.input, files.second, files.output, files.indices}) {
    paths.push_back(std::vector<char>(path.begin(), path.end()));
  }
  // Our own kernels may take as long as the user's disks do.
  return attempt(schedule, {{"op", "run"}, {"files", paths}}, plugin_ ? 4 * trial_limit() : 1e8);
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
