#include <fmt/core.h>

#include "apps/pooltune/shared.h"
#include "kernels/base/error.h"
#include "tuner/base/units.h"
#include "tuner/config/json.h"
#include "tuner/results/document.h"
#include "tuner/worker/backends.h"

namespace pooltune {
namespace {

Json describe(const Device& device) {
  const DeviceInfo& info = device.info();
  Json row{{"backend", info.backend},
           {"available", true},
           {"index", device.options().index},
           {"device", info.device_class},
           {"threads", info.is_host ? device.options().threads : 0},
           {"memory_bytes", info.memory_bytes},
           {"last_cache_bytes", info.last_cache_bytes},
           {"environment", info.environment},
           {"families", Json::array()},
           {"baselines", Json::array()},
           {"peers", device.peer_versions()}};
  for (const Family& family : device.families(false)) {
    if (family.purpose != Purpose::floor)
      row[family.purpose == Purpose::candidate ? "families" : "baselines"].push_back(family.name);
  }
  return row;
}

std::string text_of(const Json& row) {
  const auto text = [&](const char* key) { return row[key].get<std::string>(); };
  if (row["available"] == false)
    return fmt::format("{}: not available: {}\n", text("backend"), text("reason"));
  const auto names = [&](const char* key) {
    std::string list;
    for (const std::string name : row[key]) {
      list += fmt::format(
          "{}{}{}", list.empty() ? "" : ", ", name,
          row["peers"].contains(name) ? " " + row["peers"][name].get<std::string>() : "");
    }
    return list;
  };
  const int threads = row["threads"];
  return fmt::format(
      "{} {}: {}\n  {}{} of memory, {} of last-level cache\n  families: {}\n  baselines: {}\n",
      text("backend"), row["index"].get<int>(), text("device"),
      threads > 0 ? fmt::format("{} threads, ", threads) : "", format_bytes(row["memory_bytes"]),
      format_bytes(row["last_cache_bytes"]), names("families"),
      row["baselines"].empty() ? "none; scripts/install-onednn adds oneDNN" : names("baselines"));
}

int list_devices(const Shared& shared) {
  Json rows = Json::array();
  DeviceOptions options = shared.device_options();
  options.plugin.clear();
  options.with_peers = true;
  for (const std::string_view backend : kBackendNames) {
    if (!shared.backend.empty() && backend != shared.backend) continue;
    options.backend = backend;
    options.index = 0;
    for (int count = 1; options.index < count; ++options.index) {
      try {
        const std::unique_ptr<Device> device = open_device(options);
        count = device->devices_of_backend();
        rows.push_back(describe(*device));
      } catch (const MachineError& error) {
        rows.push_back({{"backend", backend}, {"available", false}, {"reason", error.what()}});
      }
    }
  }
  if (shared.json) {
    shared.emit(results_document({}, rows));
    return 0;
  }
  std::string text;
  for (const Json& row : rows) text += text_of(row);
  shared.emit(text);
  return 0;
}

}  // namespace

void add_devices(Flags program, Shared& shared) {
  shared.command(program, "devices", "List each backend's devices, or why it has none",
                 [&shared] { return list_devices(shared); });
}

}  // namespace pooltune
