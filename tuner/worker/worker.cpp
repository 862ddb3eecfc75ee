#include "tuner/worker/worker.h"

#include <omp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <set>

#include "kernels/base/error.h"
#include "kernels/cpu/host.h"
#include "kernels/gpu/program.h"
#include "kernels/schedule/catalog.h"
#include "tuner/config/config.h"
#include "tuner/config/json.h"
#include "tuner/worker/backends.h"
#include "tuner/worker/channel.h"
#include "tuner/worker/onednn.h"
#include "tuner/worker/plugin.h"
#include "tuner/worker/run_files.h"
#include "tuner/worker/sampler.h"

namespace pooltune {
namespace {

// The protocol ranks families by a fitness. Earlier releases round it down to an int.
constexpr double kFitnessTimesCost = 1e9;

// Prepared kernels are kept for the next round, but a whole space of them could be large.
constexpr size_t kMaxKeptKernels = 64;

Json describe(const Offer& offer) {
  Json parameters = Json::array();
  for (const Parameter& parameter : offer.space.parameters)
    parameters.push_back({parameter.name, parameter.values});
  Json members = Json::array();
  for (const Settings& settings : offer.space.enumerate()) {
    Json& values = members.emplace_back(Json::array());
    for (const auto& [name, value] : settings) values.push_back(value);
  }
  return {{"parameters", parameters},
          {"members", members},
          {"preferred", offer.preferred},
          {"fitness", kFitnessTimesCost / offer.cost}};
}

class Worker {
 public:
  Json answer(const Json& request) {
    static const std::map<std::string, Json (Worker::*)(const Json&)> kHandlers{
        {"open", &Worker::open},
        {"problem", &Worker::set_problem},
        {"offer", &Worker::offer},
        {"load", &Worker::load},
        {"precompile", &Worker::precompile},
        {"prepare", &Worker::prepare},
        {"expect", &Worker::expect},
        {"check", &Worker::check},
        {"repeat", &Worker::repeat},
        {"sample", &Worker::sample},
        {"run", &Worker::run}};
    return (this->*kHandlers.at(request.at("op")))(request);
  }

 private:
  Json open(const Json& request) {
    std::string backend = request.at("backend");
    std::optional<Plugin> plugin;
    if (const std::string path = request.at("plugin"); !path.empty()) {
      plugin = load_plugin(path);
      if (!backend.empty() && backend != plugin->backend) {
        throw InputError("plugin {} is for the {} backend, not for {}", path, plugin->backend,
                         backend);
      }
      backend = plugin->backend;
    }
    limits_.threads = request.at("threads");
    limits_.cold = request.at("cold");
    // Kernels get the team that a host with this many threads would give them.
    omp_set_num_threads(limits_.threads);
    backend_ = open_backend(backend, request.at("device"), request.at("simd").get<std::string>());
    const DeviceInfo& info = backend_->info();
    Json reply{{"protocol", kWorkerProtocol},
               {"version", POOLTUNE_VERSION},
               {"datasets", kDatasets.size()},
               {"backend", info.backend},
               {"devices", count_devices(backend)},
               {"device_class", info.device_class},
               {"lock_name", info.lock_name},
               {"environment", info.environment},
               {"memory_bytes", info.memory_bytes},
               {"last_cache_bytes", info.last_cache_bytes},
               {"cache_line", info.cache_line},
               {"is_host", info.is_host},
               {"peers", Json::object()}};
    if (info.is_host && request.at("peers")) add_peers(reply["peers"]);
    if (plugin) reply["plugin"] = add_plugin(*plugin, request.at("plugin"));
    for (const Family& family : backend_->families)
      reply["families"].push_back({family.name, family.purpose, family.parameters});
    return reply;
  }

  void add_peers(Json& versions) {
    const std::optional<Family> onednn = onednn_family();
    if (!onednn) return;
    try {
      versions[onednn->name] = onednn_version();
      backend_->families.push_back(*onednn);
    } catch (const MachineError& error) {
      fmt::print(stderr, "pooltune: oneDNN is left out: {}\n", error.what());
    }
  }

  Json add_plugin(const Plugin& plugin, const std::string& path) {
    for (const Family& family : backend_->families) {
      if (family.name == plugin.family.name || plugin.family.name == "pooltune") {
        throw InputError("plugin {}: the name \"{}\" is taken; give it another", path,
                         plugin.family.name);
      }
    }
    backend_->families.push_back(plugin.family);
    plugin_ = plugin;
    return {{"name", plugin.family.name},
            {"drops_nan", plugin.drops_nan},
            {"alignment", plugin.alignment},
            {"digest", plugin.digest}};
  }

  Json set_problem(const Json& request) {
    sampler_.reset();
    workbench_.reset();
    kernels_.clear();
    sampled_.clear();
    problem_ = read_problem(request.at("config"));
    return {};
  }

  const Family& family_named(std::string_view name) const {
    if (const Family* family = find_family(backend_->families, name)) return *family;
    throw InputError("there is no family \"{}\"", name);
  }

  Json offer(const Json& request) {
    const Problem problem = request.contains("config") ? read_problem(request["config"]) : problem_;
    const std::optional<Offer> offer =
        family_named(request.at("family").get<std::string>()).offer(problem, limits_);
    return offer ? describe(*offer) : Json();
  }

  // Our GPU kernels have a second form for odd buffers, which tests check and searches never use.
  i64 alignment() const {
    if (plugin_) return plugin_->alignment;
    return backend_->info().is_host ? 1 : gpu::kWidestAccess;
  }

  Json load(const Json& /*request*/) {
    workbench_.emplace(*backend_, problem_, alignment());
    sampler_.emplace(*backend_, *workbench_, problem_, limits_.cold);
    return {};
  }

  Json precompile(const Json& request) {
    std::vector<Schedule> schedules;
    for (const Json& text : request.at("schedules"))
      schedules.push_back(Schedule::parse(text.get<std::string>()));
    backend_->precompile(problem_, schedules);
    return {};
  }

  const Kernel& kernel_of(const Json& request) {
    const std::string text = request.at("schedule");
    if (const auto kept = kernels_.find(text); kept != kernels_.end()) return *kept->second;
    if (kernels_.size() == kMaxKeptKernels) kernels_.clear();
    const Schedule schedule = Schedule::parse(text);
    auto kernel = family_named(schedule.family).prepare(problem_, schedule.settings, limits_);
    return *(kernels_[text] = std::move(kernel));
  }

  Json prepare(const Json& request) {
    kernel_of(request);
    return {};
  }

  // Apart from `check`, so that a kernel's time limit need not cover the reference.
  Json expect(const Json& request) {
    const int threads = omp_get_max_threads();
    omp_set_num_threads(cores_);
    workbench_->expect(request.at("dataset"), {.terms = request.value("terms", Coverage().terms)});
    omp_set_num_threads(threads);
    return {};
  }

  Json check(const Json& request) {
    const auto fault =
        workbench_->check(kernel_of(request), request.at("dataset"), request.at("indices"));
    return fault ? Json{{"wrong", *fault}} : Json();
  }

  Json repeat(const Json& request) {
    const auto fault =
        workbench_->repeat(kernel_of(request), request.at("calls"), request.at("seconds"));
    return fault ? Json{{"wrong", *fault}} : Json();
  }

  Json sample(const Json& request) {
    const std::string schedule = request.at("schedule");
    const Family& family = family_named(Schedule::parse(schedule).family);
    const bool is_plugin = plugin_ && plugin_->family.name == family.name;
    const bool computes = family.purpose != Purpose::floor;
    const bool is_first = sampled_.insert(schedule).second;
    const Outcome outcome = sampler_->sample(
        kernel_of(request), request.at("duration"), request.at("cutoff"),
        {.values = computes,
         .indices = is_plugin || family.purpose == Purpose::candidate,
         .inputs = is_plugin || (computes && is_first && backend_->info().is_host)});
    return outcome.ok() ? Json{{"seconds", outcome.seconds}} : Json{{"wrong", outcome.reason}};
  }

  Json run(const Json& request) {
    // Paths travel as bytes, since they need not be UTF-8.
    RunFiles files;
    for (const Role role : kRoles) {
      const auto bytes =
          request.at("paths").at(std::string(name_of(role))).get<std::vector<char>>();
      files[role].assign(bytes.begin(), bytes.end());
    }
    run_on_files(problem_, files, [&](const Buffers& host) {
      run_from_host(*backend_, kernel_of(request), problem_, host, alignment());
    });
    return {};
  }

  std::unique_ptr<Backend> backend_;
  std::optional<Plugin> plugin_;
  Limits limits_;
  // The reference is not timed, so it may use them all.
  int cores_ = cpu::usable_cores();

  Problem problem_;
  std::optional<Workbench> workbench_;
  std::optional<Sampler> sampler_;
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
  std::set<std::string> sampled_;
};

}  // namespace

int serve_as_worker() {
  // If the parent died before this call, the socket is closed and the loop below ends at once.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Ctrl-C is for the parent, which must not take it for a kernel's crash.
  (void)std::signal(SIGINT, SIG_IGN);
  const rlimit no_core_files{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);

  Channel channel(kWorkerSocket);
  Worker worker;
  while (const std::optional<std::string> line = channel.receive()) {
    Json reply;
    try {
      reply = worker.answer(Json::parse(*line));
    } catch (const InputError& error) {
      reply = {{"input_error", error.what()}};
    } catch (const StorageError& error) {
      reply = {{"storage_error", error.what()}};
    } catch (const std::bad_alloc&) {
      reply = {{"machine_error", "out of memory"}};
    } catch (const std::exception& error) {
      reply = {{"machine_error", error.what()}};
    }
    channel.send(json_text(reply));
  }
  return 0;
}

}  // namespace pooltune
