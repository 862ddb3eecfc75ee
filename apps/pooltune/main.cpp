#include <csignal>
#include <iostream>

#include "apps/pooltune/shared.h"
#include "kernels/base/error.h"
#include "tuner/base/printable.h"
#include "tuner/worker/worker.h"

namespace pooltune {
namespace {

int run_command(std::vector<char*> arguments) {
  Shared shared;
  std::erase_if(arguments, [&](std::string_view argument) {
    if (!argument.starts_with("--benchmark_")) return false;
    shared.benchmark_flags.emplace_back(argument);
    return true;
  });
  return Flags::run(static_cast<int>(arguments.size()), arguments.data(), [&](Flags program) {
    shared.declare(program.group(""));
    for (const auto add : {add_tune, add_bench, add_verify, add_run, add_check, add_import,
                           add_export, add_report, add_db, add_devices, add_compile})
      add(program, shared);
  });
}

int fail(int exit_code, const char* message) {
  std::cerr << "pooltune: " << printable(message) << '\n';
  return exit_code;
}

}  // namespace
}  // namespace pooltune

int main(int argc, char** argv) {
  using namespace pooltune;
  // A limit on file sizes is then an error like a full disk, and not a silent death.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (argc == 2 && argv[1] == std::string_view("worker")) return serve_as_worker();
    return run_command({argv, argv + argc});
  } catch (const InputError& error) {
    return fail(2, error.what());
  } catch (const std::bad_alloc&) {
    return fail(3, "out of memory");
  } catch (const std::exception& error) {
    return fail(3, error.what());
  }
}
