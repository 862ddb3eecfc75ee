#include "tuner/worker/plugin.h"

#include <pooltune/plugin.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <set>
#include <span>

#include "kernels/base/digest.h"
#include "kernels/base/error.h"
#include "kernels/base/files.h"
#include "kernels/base/shared_library.h"
#include "kernels/problem/to_c.h"

namespace pooltune {
namespace {

// Spaces are enumerated whole.
constexpr double kMaxSchedules = 100'000;

std::span<const pooltune_parameter> parameters_of(const pooltune_plugin& plugin) {
  return {plugin.parameters, static_cast<size_t>(plugin.parameter_count)};
}

std::vector<i64> values_of(const pooltune_plugin& plugin, const Settings& settings) {
  std::vector<i64> values;
  for (const pooltune_parameter& parameter : parameters_of(plugin))
    values.push_back(settings.at(parameter.name));
  return values;
}

class PluginKernel : public Kernel {
 public:
  PluginKernel(const pooltune_plugin& plugin, const Problem& problem, const Settings& settings,
               const Limits& limits)
      : plugin_(plugin),
        problem_(to_c(problem)),
        values_(values_of(plugin, settings)),
        state_(plugin.prepare(&problem_, values_.data(), limits.threads), plugin.destroy) {
    if (!state_) throw MachineError("the plugin's prepare failed");
  }

  void run(const Buffers& buffers, const Launch& launch) const override {
    const pooltune_buffers c_buffers = to_c(buffers);
    if (const int code = plugin_.run(state_.get(), &c_buffers, launch.stream); code != 0) {
      throw MachineError("the plugin's run gave the error code {}", code);
    }
  }

 private:
  const pooltune_plugin& plugin_;
  // Kept, since a plugin may well keep pointers to them.
  pooltune_problem problem_;
  std::vector<i64> values_;
  std::unique_ptr<void, void (*)(void*)> state_;
};

Offer offer_of(const pooltune_plugin& plugin, const Problem& problem, const Limits& limits) {
  Offer offer;
  for (const pooltune_parameter& parameter : parameters_of(plugin)) {
    std::set<i64> values(parameter.values, parameter.values + parameter.value_count);
    if (plugin.backend == POOLTUNE_CPU && parameter.name == std::string_view("threads")) {
      values.erase(values.upper_bound(limits.threads), values.end());
    }
    offer.space.parameters.push_back({parameter.name, {values.begin(), values.end()}});
    offer.preferred[parameter.name] = parameter.values[0];
  }
  offer.space.constraint = [&plugin, c_problem = to_c(problem)](const Settings& settings) {
    return plugin.takes(&c_problem, values_of(plugin, settings).data()) != 0;
  };
  return offer;
}

void expect_name(std::string_view what, const char* name) {
  const std::string_view text = name == nullptr ? "" : name;
  if (text.empty() || text.size() > 64 ||
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string_view::npos) {
    throw InputError("its {} is \"{:.64}\"; it must be 1 to 64 lower-case letters, digits, _ or -",
                     what, text);
  }
}

u64 alignment_of(const pooltune_plugin& plugin) {
  return plugin.flags / POOLTUNE_PLUGIN_ALIGNMENT(1);
}

void check_interface(const pooltune_plugin* plugin) {
  if (plugin == nullptr) throw InputError("pooltune_get_plugin gave null");
  if (plugin->version != POOLTUNE_PLUGIN_VERSION) {
    throw InputError(
        "it has interface version {}, but this pooltune has version {}; rebuild it against this "
        "pooltune's plugin.h",
        plugin->version, POOLTUNE_PLUGIN_VERSION);
  }
  expect_name("name", plugin->name);
  if (backend_name(plugin->backend) == "unknown")
    throw InputError("its backend is {}, which is none of ours", plugin->backend);
  if (plugin->takes == nullptr || plugin->prepare == nullptr || plugin->run == nullptr ||
      plugin->destroy == nullptr) {
    throw InputError("it must set all of takes, prepare, run and destroy");
  }
  if (plugin->parameter_count < 0 ||
      (plugin->parameter_count > 0 && plugin->parameters == nullptr)) {
    throw InputError("its parameter_count does not match its parameters");
  }
  if (const u64 alignment = alignment_of(*plugin); alignment > 256 || std::popcount(alignment) > 1)
    throw InputError("its alignment is {}; it must be a power of two up to 256", alignment);
  double schedules = 1;
  std::set<std::string_view> names{"family"};
  for (const pooltune_parameter& parameter : parameters_of(*plugin)) {
    expect_name("parameter's name", parameter.name);
    if (!names.insert(parameter.name).second)
      throw InputError("the parameter name \"{}\" is taken", parameter.name);
    if (parameter.value_count < 1 || parameter.values == nullptr)
      throw InputError("its parameter \"{}\" has no values", parameter.name);
    schedules *= parameter.value_count;
  }
  if (schedules > kMaxSchedules)
    throw InputError("it has {} schedules, over the limit of {}", schedules, kMaxSchedules);
}

}  // namespace

Plugin load_plugin(const std::string& path) {
  const pooltune_plugin* plugin = nullptr;
  try {
    // A bare file name would be looked for on the library path, not here.
    const SharedLibrary library(std::filesystem::absolute(path));
    plugin = POOLTUNE_IMPORT(library, pooltune_get_plugin)();
    check_interface(plugin);
  } catch (const Error& error) {
    throw InputError("plugin {}: {}", path, error.what());
  }
  Family family{.name = plugin->name,
                .purpose = plugin->parameter_count > 0 ? Purpose::candidate : Purpose::baseline};
  for (const pooltune_parameter& parameter : parameters_of(*plugin))
    family.parameters.emplace_back(parameter.name);
  family.offer = [plugin](const Problem& problem, const Limits& limits) {
    return offer_of(*plugin, problem, limits);
  };
  family.prepare = [plugin](const Problem& problem, const Settings& settings,
                            const Limits& limits) {
    return std::make_unique<PluginKernel>(*plugin, problem, settings, limits);
  };
  return {family, std::string(backend_name(plugin->backend)),
          (plugin->flags & POOLTUNE_PLUGIN_DROPS_NAN) != 0,
          std::max<i64>(static_cast<i64>(alignment_of(*plugin)), 1),
          digest_of(read_file(path, i64{1} << 32)).substr(0, 16)};
}

}  // namespace pooltune
