#include "tuner/worker/worker.h"

#include <omp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>

#include "kernels/base/error.h"
#include "kernels/cpu/host.h"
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
          {"fitness", offer.fitness}};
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
    backend_ = open_backend(backend, request.at("device"), request.at("simd").get<std::string>());
    const DeviceInfo& info = backend_->info();
    Json reply{{"protocol", kWorkerProtocol},
               {"version", POOLTUNE_VERSION},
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
      reply["families"].push_back({family.name, family.role, family.parameters});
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
    return {
        {"name", plugin.family.name}, {"drops_nan", plugin.drops_nan}, {"digest", plugin.digest}};
  }

  Json set_problem(const Json& request) {
    sampler_.reset();
    workbench_.reset();
    kernels_.clear();
    problem_ = read_problem(request.at("config"));
    return {};
  }

  const Family& family_named(std::string_view name) const {
    for (const Family& family : backend_->families) {
      if (family.name == name) return family;
    }
    throw InputError("there is no family \"{}\"", name);
  }

  Json offer(const Json& request) {
    const std::optional<Offer> offer =
        family_named(request.at("family").get<std::string>()).offer(problem_, limits_);
    return offer ? describe(*offer) : Json();
  }

  Json load(const Json& /*request*/) {
    workbench_.emplace(*backend_, problem_);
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
    omp_set_num_threads(cores_);
    workbench_->expect(request.at("dataset"));
    return {};
  }

  Json check(const Json& request) {
    const auto fault =
        workbench_->check(kernel_of(request), request.at("dataset"), request.at("indices"));
    return fault ? Json{{"wrong", *fault}} : Json();
  }

  Json sample(const Json& request) {
    const double seconds =
        sampler_->sample(kernel_of(request), request.at("duration"), request.at("cutoff"));
    if (!workbench_->check_guards()) return {{"wrong", "it wrote outside its buffers"}};
    return {{"seconds", seconds}};
  }

  Json run(const Json& request) {
    // Paths travel as bytes, since they need not be UTF-8.
    const auto path = [&](size_t index) {
      const auto bytes = request.at("files").at(index).get<std::vector<char>>();
      return std::string(bytes.begin(), bytes.end());
    };
    run_on_files(problem_, {path(0), path(1), path(2), path(3)}, [&](const Buffers& host) {
      run_from_host(*backend_, kernel_of(request), problem_, host);
    });
    return {};
  }

  std::unique_ptr<Backend> backend_;
  Limits limits_;
  // The reference is not timed, so it may use them all.
  int cores_ = cpu::usable_cores();

  Problem problem_;
  std::optional<Workbench> workbench_;
  std::optional<Sampler> sampler_;
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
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
