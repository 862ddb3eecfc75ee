#include "apps/pooltune/flags.h"

#include <CLI/CLI.hpp>

namespace pooltune {
namespace {

constexpr int kBadUsage = 2;

bool is_positional(const std::string& name) { return !name.starts_with('-'); }

}  // namespace

int Flags::run(int argc, char** argv, const std::function<void(Flags)>& declare) {
  CLI::App app("Benchmarks and autotunes pooling kernels.", "pooltune");
  app.set_version_flag("--version", "pooltune " POOLTUNE_VERSION);
  app.require_subcommand(0, 1);
  Action chosen;
  declare(Flags(&app, &chosen, "Options"));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (chosen) return chosen();
  std::cerr << app.help();
  return kBadUsage;
}

Flags Flags::command(const std::string& name, const std::string& help, Action action) {
  CLI::App* command = app_->add_subcommand(name, help)->require_subcommand(0, 1);
  if (action)
    command->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
  return {command, chosen_, "Options"};
}

Flags Flags::group(const std::string& heading) const { return {app_, chosen_, heading}; }

void Flags::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help)->group(heading_);
}

void Flags::text(const std::string& name, std::string& value, const std::string& kind,
                 const std::string& help, bool required) {
  app_->add_option(name, value, help)->type_name(kind)->required(required)->group(heading_);
}

void Flags::texts(const std::string& name, std::vector<std::string>& values,
                  const std::string& kind, const std::string& help, bool required) {
  app_->add_option(name, values, help)
      ->type_name(kind)
      ->required(required)
      ->allow_extra_args(is_positional(name))
      ->group(heading_);
}

void Flags::choice(const std::string& name, std::string& value,
                   const std::vector<std::string>& choices, const std::string& help) {
  app_->add_option(name, value, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""))
      ->type_name(CLI::detail::join(choices, "|"))
      ->group(heading_);
}

void Flags::integer(const std::string& name, int& value, int least, int most,
                    const std::string& help) {
  app_->add_option(name, value, help)
      ->check(CLI::Range(least, most).description(""))
      ->type_name("N")
      ->group(heading_);
}

void Flags::positive(const std::string& name, double& value, const std::string& kind,
                     const std::string& help) {
  const auto check = [](const std::string& text) {
    const double number = std::strtod(text.c_str(), nullptr);
    return number > 0 && number < 1e9 ? std::string()
                                      : "it is " + text + "; it must be a number above 0";
  };
  app_->add_option(name, value, help)->check(check, "")->type_name(kind)->group(heading_);
}

}  // namespace pooltune
