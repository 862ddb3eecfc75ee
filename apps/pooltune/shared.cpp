#include "apps/pooltune/shared.h"

#include <unistd.h>

#include <cstring>
#include <iostream>

#include "kernels/base/error.h"
#include "kernels/base/files.h"
#include "kernels/cpu/host.h"
#include "tuner/base/name_filter.h"
#include "tuner/base/printable.h"
#include "tuner/config/json.h"
#include "tuner/jobs/campaign.h"
#include "tuner/jobs/problem_list.h"
#include "tuner/results/document.h"

namespace pooltune {

void Shared::declare(Flags flags) {
  flags.text("--db", db, "FILE", "The tuning database; else $POOLTUNE_DB, else ./pooltune.db");
  flags.choice("--backend", backend, {"cpu", "cuda", "rocm", "reference"},
               "By default every one with a device; for run, cpu");
  flags.integer("--device", device, 0, 1023, "Which of a backend's devices, from 0");
  flags.text("--plugin", plugin, "FILE", "A shared library with your own kernels");
  flags.integer("--threads", threads, 1, 1024,
                "The most that a CPU schedule may use; by default all usable cores");
  flags.choice("--cache", cache, {"hot", "cold"},
               "Whether the data is in cache when a call starts; hot");
  flags.choice("--simd", simd, {"avx512", "avx2", "portable"},
               "The CPU's instruction set; by default its best");
  flags.text("--schedule", schedule, "TEXT",
             "Use this schedule or baseline, in bench, verify or run");
  flags.text("--filter", filter, "REGEX", "Only the problems whose name matches");
  flags.texts("--shape", shapes, "NAME=1x3x640x640", "The size of a model's dynamic input");
  flags.positive("--time-limit", time_limit, "SECONDS",
                 "After which a kernel counts as hung; by default it follows the size");
  flags.flag("--json", json, "Print JSON instead of a table");
  flags.text("-o,--output", output, "FILE", "Write the result to a file");
}

Flags Shared::command(Flags parent, const std::string& name, const std::string& help,
                      Flags::Action action) {
  Flags flags = parent.command(name, help, [this, name, action = std::move(action)] {
    if (!benchmark_flags.empty() && name != "bench")
      throw InputError("{} goes only with bench", benchmark_flags[0]);
    if (!schedule.empty() && name != "bench" && name != "verify" && name != "run" &&
        name != "compile") {
      throw InputError("--schedule goes only with bench, verify, run and compile");
    }
    if (backend == "reference" && name != "run")
      throw InputError("--backend reference goes only with run");
    check_output(output);
    return action();
  });
  declare(flags.group("Shared options"));
  return flags;
}

void Shared::declare_files(Flags flags, bool required) {
  flags.texts("PROBLEMS", files, "FILE", "JSON configs or ONNX models; - is standard input",
              required);
}

std::string Shared::database_path() const {
  if (!db.empty()) return db;
  const char* from_environment = std::getenv("POOLTUNE_DB");
  return from_environment != nullptr && *from_environment != 0 ? from_environment : "pooltune.db";
}

DeviceOptions Shared::device_options() const {
  return {.backend = backend,
          .index = device,
          .simd = simd,
          .threads = threads > 0 ? threads : cpu::usable_cores(),
          .cold = cache == "cold",
          .plugin = plugin,
          .time_limit = time_limit};
}

std::vector<NamedProblem> Shared::problems() const {
  std::vector<NamedProblem> all = load_problems(files, {.shapes = shapes});
  keep_matching(all, filter);
  return all;
}

void Shared::keep_selected(std::vector<Record>& records) const {
  const auto matches = name_filter(files.empty() ? filter : "");
  std::erase_if(records, [&](const Record& record) {
    const auto& [name, problem, scope, count, aliases] = record.subject;
    return (!backend.empty() && scope.backend != backend) ||
           (!cache.empty() && scope.cache != cache) ||
           (threads > 0 && scope.threads > 0 && scope.threads != threads) ||
           !(matches(name) || std::any_of(aliases.begin(), aliases.end(), matches));
  });
}

void Shared::check_output(const std::string& path,
                          const std::vector<std::string>& other_inputs) const {
  if (path.empty() || path == "-") return;
  for (const std::vector<std::string>& inputs : {files, other_inputs, {database_path(), plugin}}) {
    for (const std::string& input : inputs) {
      if (is_same_file(path, input))
        throw InputError("writing {} would destroy an input of this command; choose another file",
                         path);
    }
  }
  check_writable(path);
}

bool Shared::wants_colour() const {
  return output.empty() && pooltune::wants_colour(STDOUT_FILENO);
}

void Shared::emit(const std::string& text) const {
  if (!output.empty() && output != "-") return write_file(output, {text});
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw StorageError("cannot write to standard output: {}", std::strerror(errno));
  }
}

void Shared::emit_results(ResultKind kind, const Json& context, const Results& results) const {
  emit(json ? results_document(context, kind, results)
            : result_tables(kind, results, wants_colour()));
}

int Shared::conclude(ResultKind kind, Campaign& campaign) const {
  const Results results = campaign.take_results();
  expect_some_taken(results);
  emit_results(kind, context_of(campaign), results);
  return exit_code_of(campaign.ending());
}

Json context_of(const Campaign& campaign) {
  Json devices = Json::array();
  for (const std::unique_ptr<Device>& device : campaign.devices()) {
    Json& facts = devices.emplace_back(
        Json{{"backend", device->info().backend},
             {"device", device->info().device_class},
             {"environment", environment_of(*device, device->plugin().has_value())},
             {"peers", device->peer_versions()}});
    if (device->plugin()) facts["drops_nan"] = device->plugin()->drops_nan;
  }
  return {{"date", current_time_text()}, {"devices", devices}};
}

void expect_some_taken(const Results& results) {
  const auto is_untaken = [](const Result& result) { return result.is_untaken; };
  const auto is_idle = [](const Result& result) {
    return result.schedule.empty() && result.ending == Ending::done;
  };
  if (std::any_of(results.begin(), results.end(), is_untaken) &&
      std::all_of(results.begin(), results.end(), is_idle))
    throw InputError("there are no problems to work on: the plugin takes none of these");
}

void say(const std::string& message) { std::cerr << printable(message) << '\n'; }

}  // namespace pooltune
